"""`topicsum download`."""

from typing import Annotated

from typer import Argument, Option

from topicsum.common.hub import PINS, download_model, local_folder


def download(
    models: Annotated[
        list[str] | None, Argument(metavar="[MODEL]...", help="Only these, such as a --writer or a Hub checkpoint.")
    ] = None,
    research: Annotated[bool, Option("--research", help="Also the models for BERTScore and training.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only list the models and their sizes.")] = False,
) -> None:
    """Fetch every model that summarize, check and serve can need, so that they work offline."""
    names = models or [name for name, pin in PINS.items() if research or not pin.is_research]
    for name in names:
        pin = PINS.get(name)
        print(f"{pin.megabytes:6,} MB  {name}, for {pin.use}" if pin else f"{'?':>6} MB  {name}", flush=True)
        if not dry_run and not local_folder(name):
            download_model(name)
    if not models:
        print(f"{sum(PINS[name].megabytes for name in names):6,} MB  in all")
