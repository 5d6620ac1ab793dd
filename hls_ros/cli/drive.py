"""`hls drive`."""

import argparse
from pathlib import Path

from hls_ros.cli.options import add_settings, read_settings, require
from hls_ros.evaluation.episodes import DriveSettings, summary
from hls_ros.io.files import encode_json, write_files
from hls_ros.io.images import encode_image
from hls_ros.sim.gazebo.installation import find_gazebo


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, required=True, help="folder for the results")
    add_settings(parser, DriveSettings)


def run(arguments: argparse.Namespace) -> int:
    settings, out = read_settings(arguments, DriveSettings), arguments.out
    require("ROS 2")
    find_gazebo()
    from hls_ros.evaluation.episode_pictures import animation, contact_sheet
    from hls_ros.nodes.drive import drive

    out.mkdir(parents=True, exist_ok=True)
    episodes = []
    with (out / "nodes.log").open("a+b") as log:
        log.truncate(0)
        for episode in drive(settings, log):
            episodes.append(episode)
            line = "Seed {seed}: {outcome} after {metres} m, least clearance {least_clearance} m"
            print(line.format(**episode.to_json()), flush=True)
    result = summary(episodes, settings)
    files = {"result.json": encode_json(result), "paths.png": encode_image(contact_sheet(episodes))}
    if episodes[0].glimpses:
        files["drive.gif"] = animation(episodes[0], settings)
    write_files({out / name: content for name, content in files.items()})
    print(
        "Reached {reached} of {episodes}, with {collisions} collisions.".format(**result), end=" "
    )
    print(f"Saved {', '.join(files)} in {out}")
    return 0
