import random

from reports.prose import Span, literal, spans


def test_spans_are_told_apart():
    assert list(spans(r"a $x^2\$$ **b** `c`")) == [
        Span("text", "a "),
        Span("math", r"x^2\$"),
        Span("text", " "),
        Span("strong", "b"),
        Span("text", " "),
        Span("code", "c"),
    ]


def test_literal_text_stays_text_next_to_markup():
    rng = random.Random(0)
    for _ in range(500):
        text = "".join(rng.choices("\\$*`a {", k=rng.randint(1, 9)))
        assert list(spans(f"$x${literal(text)}$y$")) == [
            Span("math", "x"),
            Span("text", text),
            Span("math", "y"),
        ]
