"""`prereqflow mastery`: each student's chance on the skills begun."""

import argparse

from prereqflow.cli.student_file import add_arguments as add_arguments
from prereqflow.cli.student_file import write_students


def run(args: argparse.Namespace) -> None:
    from prereqflow.api import mastery

    write_students(args, mastery, "who have begun a skill")
