"""Draws the chart of docs/performance.md, and leaves it beside the daemon."""
from timing import ANIMD

PATH = ANIMD.parent / "bench" / "crowd.svg"
WIDTH, LABELS, LONGEST_BAR, TOP, PITCH = 800, 260, 460, 44, 28
TICK_NANOSECONDS = 1e9 / 60


def write(costs: dict[str, float]) -> None:
    """`costs` are nanoseconds per actor-tick."""
    counts = sorted(((TICK_NANOSECONDS / cost, name) for name, cost in costs.items()), reverse=True)
    height = TOP + PITCH * len(counts) + 8
    lines = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" '
             'font-family="sans-serif" font-size="14" fill="#222">',
             f'<rect width="{WIDTH}" height="{height}" fill="#fff"/>',
             '<text x="12" y="26" font-weight="bold">'
             "Knights that one core animates at 60 Hz, going by the cost of 1,000</text>"]
    for index, (count, name) in enumerate(counts):
        y, length = TOP + PITCH * index, max(LONGEST_BAR * count / counts[0][0], 1)
        colour = "#2b6cb0" if name.startswith("animd") else "#888"
        lines += [f'<text x="{LABELS - 8}" y="{y + 15}" text-anchor="end">{name}</text>',
                  f'<rect x="{LABELS}" y="{y}" width="{length:.1f}" height="20" fill="{colour}"/>',
                  f'<text x="{LABELS + length + 6:.1f}" y="{y + 15}">'
                  f'{float(f"{count:.2g}"):,.0f}</text>']
    PATH.parent.mkdir(exist_ok=True)
    PATH.write_text("\n".join([*lines, "</svg>\n"]))
