"""The order in which a manifest and those that it `extends` are merged."""

from collections.abc import Callable, Iterable, Sequence

from cinder.manifest.document import Document, Keys


def extended(document: Document) -> list[tuple[Keys, str]]:
    """Each path in its `extends`, with its keys. What is not a path is passed over."""
    given = document.data.get("extends")
    if isinstance(given, list):
        return [(("extends", at), text) for at, text in enumerate(given) if isinstance(text, str)]
    return [(("extends",), given)] if isinstance(given, str) else []


def with_bases(document: Document, bases_of: Callable[[Sequence[Document]], Iterable[Document]]) -> list[Document]:
    """Each file after its bases, which come in their list's order. One that is reached twice keeps its first place.

    `bases_of` is given the chain from `document` to a file, and gives that file's bases. It must end every cycle.
    """
    layers: dict[object, Document] = {}

    def visit(chain: list[Document]) -> None:
        for base in bases_of(chain):
            if base.path not in layers:
                visit([*chain, base])
        layers[chain[-1].path] = chain[-1]

    visit([document])
    return list(layers.values())
