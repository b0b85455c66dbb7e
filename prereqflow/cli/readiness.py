"""`prereqflow readiness`: each student's chance on the skills ahead."""

import argparse

from prereqflow.cli.student_file import add_arguments as add_arguments
from prereqflow.cli.student_file import write_students


def run(args: argparse.Namespace) -> None:
    from prereqflow.api import readiness

    write_students(args, readiness, "with a skill still to begin")
