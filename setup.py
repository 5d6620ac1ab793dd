from glob import glob
from os import walk

from setuptools import find_packages, setup

setup(
    name="hls_ros",
    version="0.1.0",
    description="Depth, orientations and cuboids from one camera; maps from floor plans",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["hls_ros", "hls_ros.*"]),
    package_data={"hls_ros": ["weights/*", "weights/vertices/*", "samples/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/hls_ros"]),
        ("share/hls_ros", ["package.xml"]),
        ("share/hls_ros/launch", glob("launch/*.launch.py")),
        ("share/hls_ros/config", glob("config/*")),
        *(
            (f"share/hls_ros/{folder}", [f"{folder}/{name}" for name in names])
            for folder, _, names in walk("worlds")
        ),
    ],
    install_requires=[
        "numba>=0.59",
        "numpy>=1.26",
        "onnxruntime>=1.20",
        "opencv-python-headless>=4.6",
        "pillow>=10.2",
        "pypdfium2>=4.30",
        "pyyaml>=6",
        "rosbags>=0.10",
        "scikit-learn>=1.4",
        "scipy>=1.11",
        "tqdm>=4.66",
    ],
    extras_require={
        "benchmark": ["open3d>=0.19"],
        "dask": ["distributed>=2024.1"],
        "render": ["embreex>=4.4", "matplotlib>=3.6", "trimesh>=4.4"],
        "train": [
            "embreex>=4.4",
            "trimesh>=4.4",
            "onnx>=1.17",
            "onnxscript>=0.5",
            "torch>=2.9",
            "transformers>=5",
        ],
        "dev": ["hypothesis", "mypy", "psutil", "pytest", "ruff", "types-PyYAML", "types-tqdm"],
    },
    entry_points={
        "console_scripts": [
            "hls = hls_ros.cli.main:main",
            "dataset_node = hls_ros.nodes.executables:dataset_node",
            "navigator_node = hls_ros.nodes.executables:navigator_node",
            "sim_node = hls_ros.nodes.executables:sim_node",
            "perception_node = hls_ros.nodes.executables:perception_node",
            "wall_node = hls_ros.nodes.executables:wall_node",
        ]
    },
)
