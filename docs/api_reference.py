"""Generate `reference/api.md` from the docstrings of the public functions and classes.

`make api` runs this.
"""

import ast
import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from itertools import compress, pairwise
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from tuijian.recommend.request.options import Keywords, ListKeywords, Options

PAGE = Path(__file__).parent / "reference" / "api.md"
MARK = "<!-- `make api` writes all that follows from the docstrings. -->"
CONTENTS = {
    "app": "build update rollback forget backup restore results export evaluate running",
    "recommend": "Recommender Result Hit Part Shelf Page Prospect Shopper Action LinkWeights "
    "SearchResult SearchHit Suggestion SearchSettings",
    "live": "LiveShop LiveEvent ItemChange Receipt LiveSettings ExperimentSettings",
    "phrase": "extract match Lexicon Phrase Repeat Matches PhraseIndex Usage PhraseSettings",
    "similarity": "keywords Keyword neighbours Neighbour PhraseVectorizer lexicon_of product_layer "
    "update_product_layer customer_layer SimilaritySettings FieldWeights",
    "evaluate": "score_lists Evaluation Outcome Estimate Comparison split_by Split Experiment "
    "EvaluateSettings OwnMethod",
    "ingest": "read_dataset IngestResult read_documents Documents",
}
"""The public names to document in each package, in the order of the page."""
INTERNAL = "check language mine_rules offered scorer keyness_of frequencies_of Estimate.of"
INTERNAL += " under placement state up_to_date following rows_of"


class TableRow(NamedTuple):
    """One parameter or field, as a row of a table on the page."""

    name: str
    type: str
    default: str
    meaning: str


def entries(package: str) -> Iterator[tuple[str, Any]]:
    """Yield the name and object of everything to document in a package.

    Each class is followed by its public methods and properties, except a settings class.
    """
    internal = INTERNAL.split()
    for name in CONTENTS[package].split():
        value = getattr(import_module(f"tuijian.{package}"), name)
        yield name, value
        if hasattr(value, "model_fields"):
            continue
        for key, member in vars(value).items():
            function = inspect.unwrap(getattr(member, "fget", member))
            hidden = key.startswith("_") or key in internal or f"{name}.{key}" in internal
            if inspect.isfunction(function) and not hidden:
                yield f"{name}.{key}", function


def source(value: Any) -> Any:
    """Return the syntax tree of a function or class."""
    return ast.parse(dedent(inspect.getsource(value))).body[0]


def code(node: ast.expr | None) -> str:
    """Return a type or default value as source text, without its `Field` or `Annotated` wrapper."""
    text = ast.unparse(node).replace("default_factory=dict", "default={}") if node else ""
    return re.sub(r"^(?:[Ff]ield\(default=|Annotated\[)([^,)]*).*", r"\1", text).replace("'", '"')


def sections(value: Any) -> dict[str, str]:
    """Split an object's Google-style docstring by heading. The introduction has the key ""."""
    head, *rest = re.split(r"(?m)^([A-Z]\w+):\n", ast.get_docstring(source(value)) or "")
    return {"": head} | dict(zip(rest[::2], map(dedent, rest[1::2]), strict=True))


def described(section: str) -> dict[str, str]:
    """Parse the `name: meaning` lines of a docstring section. Several names may share a line."""
    pairs = re.findall(r"(?m)^([\w*, ]+): (.+)", re.sub(r"\n +", " ", section))
    return {name: meaning for names, meaning in pairs for name in names.split(", ")}


def parameters(value: Any) -> Iterator[TableRow]:
    """Yield a row for each parameter of a function, or of a class whose docstring has `Args`."""
    meanings = described(sections(value).get("Args", ""))
    if inspect.isclass(value) and not meanings:
        return
    args = source(value.__init__ if inspect.isclass(value) else value).args
    n_required = len(args.args) - len(args.defaults)
    defaults = [None] * n_required + args.defaults + args.kw_defaults

    def row(name: str, arg: ast.arg, default: ast.expr | None = None) -> TableRow:
        annotation = code(arg.annotation).strip('"')
        return TableRow(name, annotation, code(default), meanings.get(name, ""))

    for arg, default in zip(args.args + args.kwonlyargs, defaults, strict=True):
        if arg.arg not in ("self", "cls"):
            yield row(arg.arg, arg, default)
    if args.vararg:
        yield row(f"*{args.vararg.arg}", args.vararg)
    if "__signature__" in vars(value):
        yield from request_options(value, meanings)
    elif args.kwarg:
        yield row(f"**{args.kwarg.arg}", args.kwarg)


def request_options(call: Any, meanings: dict[str, str]) -> Iterator[TableRow]:
    """Yield a row for each option of a method that is marked `@showing_options`."""
    accepted = inspect.signature(call).parameters
    for keyword in [*fields(Keywords), *fields(ListKeywords)]:
        if keyword.name in accepted:
            default = repr(accepted[keyword.name].default).replace("'", '"')
            meaning = meanings.get(keyword.name) or Options.model_fields[keyword.name].description
            yield keyword._replace(default=default, meaning=meaning or "")


def fields(value: Any) -> Iterator[TableRow]:
    """Yield a row for each public field of a class.

    A field's meaning comes from the class docstring's `Attributes`, or else from its own docstring.
    """
    meanings = described(sections(value).get("Attributes", ""))
    for node, following in pairwise([*source(value).body, None]):
        if not isinstance(node, ast.AnnAssign):
            continue
        name = code(node.target)
        if name.startswith("_"):
            continue
        docstring = ast.literal_eval(following.value) if isinstance(following, ast.Expr) else ""
        yield TableRow(name, code(node.annotation), code(node.value), meanings.pop(name, docstring))
    for name, meaning in meanings.items():
        yield TableRow(name, "", "", meaning)


def table(noun: str, rows: list[TableRow]) -> str:
    """Format rows as a Markdown table, without empty columns. `noun` heads the first column."""
    if not rows:
        return ""
    body = []
    for row in rows:
        as_code = [f"`{text}`" if text else "" for text in (row.name, row.type, row.default)]
        body.append([*as_code, row.meaning])
    used = [any(column) for column in zip(*body, strict=True)]
    lines = []
    for cells in [[noun, "Type", "Default", "Meaning"], ["---"] * 4, *body]:
        escaped = [" ".join(cell.replace("|", "\\|").split()) for cell in compress(cells, used)]
        lines.append(f"| {' | '.join(escaped)} |")
    return "\n".join(lines)


def signature(name: str, node: ast.FunctionDef, n_parameters: int) -> str:
    """Format a function's positional parameters and return type. `*, …` stands for the others."""
    decorators = [code(decorator) for decorator in node.decorator_list]
    names = [arg.arg for arg in node.args.args if arg.arg not in ("self", "cls")]
    if n_parameters > len(names):
        names.append("*, …")
    call = "" if "property" in decorators else f"({', '.join(names)})"
    returns = "ContextManager" if "contextmanager" in decorators else code(node.returns).strip('"')
    return f"`{name}{call}` → `{returns}`"


def entry(name: str, value: Any) -> Iterator[str]:
    """Yield the Markdown blocks that document one function, class or method."""
    node, parts, given = source(value), sections(value), list(parameters(value))
    yield f"#### {name}" if "." in name else f"### {name}"
    if isinstance(node, ast.FunctionDef):
        yield signature(name, node, len(given))
    yield re.sub(r"(?m)^>>> .*(\n.+)*", r"```pycon\n\g<0>\n```", parts[""]).strip()
    yield table("Parameter", given) or table("Field", list(fields(value)))
    if "Returns" in parts:
        yield f"**Returns:** {parts['Returns'].strip()}"
    for error, cause in described(parts.get("Raises", "")).items():
        yield f"**Raises** `{error}`: {cause}"


def page() -> str:
    """Return the new text of `api.md`: its existing introduction, then the generated entries."""
    blocks = [PAGE.read_text("utf-8").partition(MARK)[0] + MARK]
    for package, names in CONTENTS.items():
        links = " · ".join(f"[{name}](#{name.lower()})" for name in names.split())
        blocks += [f"## tuijian.{package}", links]
        for name, value in entries(package):
            blocks += [block for block in entry(name, value) if block]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
