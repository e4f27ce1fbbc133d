"""A self-contained HTML page of the cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import Environment

from ...module_utils._engine.preview import format_value
from .attention import Attention
from .text import format_disk, list_addresses

PAGE_TEMPLATE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{ cluster }}</title>
<style>
:root { color-scheme: light dark; font: 15px/1.4 system-ui, sans-serif }
body { margin: 2rem }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { text-align: left; vertical-align: top; padding: .5rem; border-top: 1px solid #8884 }
th:first-child { width: 9rem }
article { border: 1px solid #8886; border-left: 4px solid #2a9d5c; border-radius: 4px; padding: .5rem .75rem;
  margin-bottom: .5rem; overflow-wrap: anywhere }
article.marked { border-left-color: #d97706 }
h2 { font-size: 1rem; margin: 0 }
p { margin: .15rem 0 }
small { opacity: .7; font-weight: normal }
strong { color: #d97706 }
</style>
<h1>{{ cluster }}</h1>
<p>{{ machines | length }} machines, {{ machines | selectattr("drift") | list | length }} drifted,
{{ machines | selectattr("surplus") | list | length }} surplus</p>
{% if attention %}
<ul>
{% for item in attention %}
<li><strong>{{ item.machine or cluster }}:</strong> {{ item.problem.rstrip(".") }}.
Next: <code>{{ item.command }}</code>
{% endfor %}
</ul>
{% endif %}
<table>
<tr><th>Pool</th>{% for zone in zones %}<th>{{ zone }}</th>{% endfor %}</tr>
{% for pool, members in machines | groupby("pool", case_sensitive=true) %}
<tr><th>{{ pool }}<br><small>{{ members[0].role }}</small></th>
{% for zone in zones %}<td>
{% for machine in members if machine.availability_zone == zone %}
<article{% if machine.drift or machine.surplus or machine.status != "ACTIVE" or machine.name in marked %}
 class="marked"{% endif %}>
<h2>{{ machine.name }} <small>{{ machine.flavor }}, {{ machine.status }}</small></h2>
{% if machine.image %}<p>{{ machine.image }}</p>{% endif %}
{% if machine.node_status %}<p>Node: {{ machine.node_status }} {{ machine.node_version or "" }}</p>{% endif %}
<p>{{ list_addresses(machine) | join(", ") }}</p>
{% for disk in machine.volumes %}<p>{{ format_disk(disk) }}</p>{% endfor %}
<p><small>{{ tags.get(machine.name, []) | join(", ") }}</small></p>
{% if machine.surplus %}<p><strong>Surplus</strong></p>{% endif %}
{% for difference in machine.drift %}
<p><strong>Drift in {{ difference.field }}:</strong> {{ format_value(difference.old) }} &rarr; {{
  format_value(difference.new) }}</p>
{% endfor %}
</article>
{% endfor %}
</td>{% endfor %}</tr>
{% endfor %}
</table>
</html>
"""


def render_page(
    cluster: str,
    machines: Sequence[Mapping[str, Any]],
    tags: Mapping[str, Sequence[str]],
    attention: Sequence[Attention],
) -> str:
    zones = sorted({machine["availability_zone"] for machine in machines})
    template = Environment(autoescape=True, trim_blocks=True).from_string(PAGE_TEMPLATE)
    helpers = {"list_addresses": list_addresses, "format_disk": format_disk, "format_value": format_value}
    marked = {item.machine for item in attention}
    return template.render(
        cluster=cluster, machines=machines, zones=zones, tags=tags, attention=attention, marked=marked, **helpers
    )
