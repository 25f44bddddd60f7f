"""The applications' times as a picture."""
import html
import pathlib

SERIES = {"cold": "#9aa0a6", "PoCL's cache warm": "#e8a33d", "clkiln's hit, PoCL's cache empty": "#1a73e8"}


def draw(path: str, seconds: dict[str, list[float]]) -> None:
    parts = [f'<text x="{x}" y="20" fill="{colour}">&#9632; {html.escape(name)}</text>'
             for x, (name, colour) in zip((170, 240, 390), SERIES.items())]
    for row, (name, times) in enumerate(seconds.items()):
        top = 36 + 54 * row
        parts.append(f'<text x="160" y="{top + 26}" text-anchor="end">{html.escape(name)}</text>')
        for bar, (time, colour) in enumerate(zip(times, SERIES.values())):
            width, y = 420 * time / max(times), top + 15 * bar
            parts.append(f'<rect x="170" y="{y}" width="{width:.0f}" height="13" fill="{colour}"/>'
                         f'<text x="{176 + width:.0f}" y="{y + 11}">{time:.2f} s</text>')
    pathlib.Path(path).write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="660" height="{40 + 54 * len(seconds)}" font-size="12" '
        'font-family="sans-serif">\n<rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(parts) + "\n</svg>\n")
