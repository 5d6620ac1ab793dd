from glob import glob

from setuptools import find_packages, setup

setup(
    name="hls_ros",
    version="0.1.0",
    description="Depth, orientations and cuboids from one camera; maps from floor plans",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["hls_ros", "hls_ros.*"]),
    package_data={"hls_ros": ["weights/*", "samples/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/hls_ros"]),
        ("share/hls_ros", ["package.xml"]),
        ("share/hls_ros/launch", glob("launch/*.launch.py")),
        ("share/hls_ros/config", glob("config/*")),
    ],
    install_requires=[
        "numba>=0.59",
        "numpy>=1.26",
        "onnxruntime>=1.20",
        "opencv-python-headless>=4.6",
        "pillow>=10.2",
        "pypdfium2>=4.30",
        "pyyaml>=6",
        "scikit-learn>=1.4",
        "tqdm>=4.66",
    ],
    extras_require={
        "render": ["embreex>=4.4", "trimesh>=4.4"],
        "train": [
            "embreex>=4.4",
            "trimesh>=4.4",
            "onnx>=1.17",
            "onnxscript>=0.5",
            "torch>=2.9",
            "transformers>=5",
        ],
        "dev": ["hypothesis", "mypy", "pytest", "ruff", "types-PyYAML", "types-tqdm"],
    },
    entry_points={
        "console_scripts": [
            "hls = hls_ros.cli.main:main",
            "perception_node = hls_ros.nodes.perception_node:main",
            "wall_node = hls_ros.nodes.wall_node:main",
        ]
    },
)
