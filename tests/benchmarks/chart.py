"""The main comparison as a bar chart, in SVG."""

from .results import Medians
from .tables import get_title

CHART_WIDTH, BAR_X, MAX_BAR_WIDTH, ROW_HEIGHT = 680, 240, 370, 20


def render_chart(medians: Medians) -> str:
    """Return an SVG of the largest run of the suite `table`, paced if there is one. Each phase has its own scale."""
    machines, pacing = max((case.machines, case.pacing) for case in medians if case.suite == "table")
    heading = f"Seconds for {machines} machines, {pacing}. Shorter is better."
    elements, y = [f'<text x="12" y="22" font-size="14">{heading}</text>'], 26
    for phase in ("create", "noop", "destroy"):
        wall_times = {
            case.contender: metrics["wall"]
            for case, metrics in medians.items()
            if (*case[:3], case.phase) == ("table", machines, pacing, phase)
        }
        if wall_times:
            y += ROW_HEIGHT + 8
            elements.append(f'<text x="12" y="{y}" font-weight="bold">{get_title(phase).capitalize()}</text>')
        for name, seconds in sorted(wall_times.items(), key=lambda item: item[1]):
            y += ROW_HEIGHT
            bar_width = max(1, round(MAX_BAR_WIDTH * seconds / max(wall_times.values())))
            color = "#0b6bcb" if name.startswith("ours") else "#a8b1bb"
            elements += [
                f'<text x="{BAR_X - 8}" y="{y}" text-anchor="end">{get_title(name)}</text>',
                f'<rect x="{BAR_X}" y="{y - 12}" width="{bar_width}" height="15" fill="{color}"/>',
                f'<text x="{BAR_X + bar_width + 6}" y="{y}">{seconds:.1f}</text>',
            ]
    size = f'width="{CHART_WIDTH}" height="{y + 16}"'
    font = 'font-family="sans-serif" font-size="12" fill="#1f2328"'
    start_tag = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join([start_tag, f"<title>{heading}</title>", f'<rect {size} fill="#fff"/>', *elements, "</svg>\n"])
