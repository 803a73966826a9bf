"""`elfie cameras`"""

import click

from elfie_app.cli.output import print_diagnostic, print_result


@click.command()
def cameras() -> None:
    """List the cameras by number and name."""
    from elfie.media.cameras import list_cameras

    connected_cameras = list_cameras()
    for camera in connected_cameras:
        print_result(f"{camera.index}\t{camera.name}")
    if not connected_cameras:
        print_diagnostic("no camera found; 'elfie demo' needs none")
