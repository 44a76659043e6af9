"""Draws `curve.json`, which training writes, as the manual's learning curve."""

import json
import math
from pathlib import Path

_CURVE = Path(__file__).with_name("curve.json")
_PICTURE = Path(__file__).parent.parent / "docs" / "learning-curve.svg"
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 560, 30, 220


def main() -> None:
    curve = [(point["statements"], point["auc"]["all"]) for point in json.loads(_CURVE.read_text())]
    (fewest, _), (most, _) = curve[0], curve[-1]
    lowest = math.floor(min(auc for _, auc in curve) * 20) / 20
    marks, line = [], []
    for statements, auc in curve:
        x = round(_LEFT + (_RIGHT - _LEFT) * math.log(statements / fewest, most / fewest))
        y = round(_BOTTOM - (_BOTTOM - _TOP) * (auc - lowest) / (1 - lowest))
        line.append(f"{x},{y}")
        marks += [
            f'<circle cx="{x}" cy="{y}" r="4" fill="#3b5bdb"/>',
            f'<text x="{x}" y="{y - 10}">{auc:.3f}</text>',
            f'<text x="{x}" y="{_BOTTOM + 18}">{statements:,}</text>',
        ]
    parts = [
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 600 270" width="600"'
        ' font-family="sans-serif" font-size="12" text-anchor="middle">',
        '<rect width="600" height="270" fill="white"/>',
        f'<path d="M50 {_TOP}V{_BOTTOM}H590" fill="none" stroke="#868e96"/>',
        f'<text x="30" y="{_TOP + 4}">1.00</text><text x="30" y="{_BOTTOM}">{lowest:.2f}</text>',
        '<text x="26" y="130">AUC</text>',
        '<text x="320" y="260">Labelled statements trained on (log scale)</text>',
        f'<polyline points="{" ".join(line)}" fill="none" stroke="#3b5bdb" stroke-width="2"/>',
    ]
    _PICTURE.write_text("\n".join([*parts, *marks, "</svg>\n"]))


if __name__ == "__main__":
    main()
