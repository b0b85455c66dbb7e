"""`prereqflow dbt`."""

import argparse
import sys
from pathlib import Path

from prereqflow.settings.load import load_settings
from prereqflow.store.dbt import dbt_sources


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="settings (default: prereqflow.toml)")


def run(args: argparse.Namespace) -> None:
    sys.stdout.write(dbt_sources(load_settings(args.config).destination))
