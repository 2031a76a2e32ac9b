"""`tuijian forget`"""

from typing import Annotated

from typer import Option

from ...config import Config
from ..options import ModelFolder
from ..output import note


def forget(
    model: ModelFolder,
    customer: Annotated[list[str], Option(metavar="ID", help="Whom to erase. May be repeated.")],
    *,
    config: Config,
) -> None:
    """Erase a customer from a model, from its earlier versions and from all later ones."""
    from ...operations.forget import forget

    done = forget(model, customer, config=config)
    for id_ in done.unknown:
        note(
            f"Found nobody to erase under {id_!r}. Check the spelling, unless this is a repeat. "
            "Later versions will leave that id out."
        )
    if erased := [id_ for id_ in customer if id_.strip() not in done.unknown]:
        note(
            f"Checked: no version of {model} holds {', '.join(erased)} ({done.n_versions} kept, "
            f"now at {done.version}), and later ones will not. Your own exports and backups may."
        )
