"""What a network's size rests on, for a reader who compares it with a plain network's."""

from collections import Counter
from collections.abc import Iterator

from objectives.activations import ACTIVATIONS
from objectives.loading import domain_of
from search.method.wiring import templates_of
from studies.export.markdown import text
from studies.export.submission import Submission

_TIED = (
    "The first layer was trained **tied**: one learned template is applied to them in every "
    "distinct way, giving an orbit of neurons that share its weights. Tying adds no rows and no "
    "rule of the task. The result is ordinary Dense layers, and every neuron is counted."
)


def grounds(submission: Submission) -> Iterator[str]:
    """Each as a paragraph of Markdown."""
    yield f"**Activations.** {_activations(submission)}"
    yield f"**Shortcut.** {_shortcut(submission)}"
    yield f"**Interchangeable inputs.** {_interchangeable(submission)}"


def _activations(s: Submission) -> str:
    widths = Counter[str]()
    for block in (block for layer in s.trained.blocks for block in layer):
        widths[block.activation] += block.width
    if not widths:
        return "None: the classes are linear in the inputs."
    used = "; ".join(f"{n} `{name}`, `{ACTIVATIONS[name].formula}`" for name, n in widths.items())
    sentences = [f"{used}. Here `z` is the neuron's one weighted sum."]
    if any(ACTIVATIONS[name].repeats for name in widths):
        sentences.append("`P` is learned, and counts as a parameter.")
    if any(ACTIVATIONS[name].bump for name in widths):
        sentences.append("One such bump tests that a sum is near a value, which one ReLU cannot.")
    return " ".join(sentences)


def _shortcut(s: Submission) -> str:
    if s.trained.shortcut is None:
        return "None."
    return (
        "The output layer also reads the inputs directly. That adds "
        f"{s.trained.shortcut.size:,} parameters and no neuron."
    )


def _interchangeable(s: Submission) -> str:
    if not (symmetry := s.spec.symmetry):
        return "None were declared."
    columns = ", ".join(map(text, s.spec.columns[: symmetry.columns]))
    items = domain_of(s.spec).items
    templates = (*s.recipe.templates, *templates_of(s.trained, symmetry))
    tied = any(kind != "free" for kind, *_ in templates)
    return (
        f"The search was told, and did not learn, that the order of the {items} does not matter "
        f"({columns}). " + (_TIED if tied else "No weights of this network are tied.")
    )
