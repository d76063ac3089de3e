"""A deck as PowerPoint: each figure a picture, and all the words around it editable."""

import base64
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.util import Pt

from gptcore.figures.chart import PICTURE, SLIDE
from gptcore.figures.theme import FAIL, INK, MODEL, MUTED, PANEL, PASS

_MARGIN, _TITLE_ONLY = 28, 5
_WIDE = SLIDE[0] - 2 * _MARGIN
_TITLE, _FIGURE_TOP, _FACTS_HEIGHT, _FOOTER_TOP = (_MARGIN, 12, _WIDE, 88), 102, 48, 510
_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_APPEARS = """<p:timing xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main">
<p:tnLst><p:par><p:cTn id="1" dur="indefinite" restart="never" nodeType="tmRoot"><p:childTnLst>
<p:seq concurrent="1" nextAc="seek"><p:cTn id="2" dur="indefinite" nodeType="mainSeq">
<p:childTnLst><p:par><p:cTn id="3" fill="hold"><p:stCondLst><p:cond delay="indefinite"/>
</p:stCondLst><p:childTnLst><p:par><p:cTn id="4" fill="hold"><p:stCondLst><p:cond delay="0"/>
</p:stCondLst><p:childTnLst>{effects}</p:childTnLst></p:cTn></p:par></p:childTnLst></p:cTn></p:par>
</p:childTnLst></p:cTn>
<p:prevCondLst><p:cond evt="onPrev" delay="0"><p:tgtEl><p:sldTgt/></p:tgtEl></p:cond>
</p:prevCondLst>
<p:nextCondLst><p:cond evt="onNext" delay="0"><p:tgtEl><p:sldTgt/></p:tgtEl></p:cond>
</p:nextCondLst></p:seq></p:childTnLst></p:cTn></p:par></p:tnLst></p:timing>"""
_EFFECT = """<p:par><p:cTn id="{id}" presetID="1" presetClass="entr" presetSubtype="0" fill="hold"
nodeType="{when}"><p:stCondLst><p:cond delay="0"/></p:stCondLst><p:childTnLst><p:set><p:cBhvr>
<p:cTn id="{id}0" dur="1" fill="hold"><p:stCondLst><p:cond delay="0"/></p:stCondLst></p:cTn>
<p:tgtEl><p:spTgt spid="{shape}">{part}</p:spTgt></p:tgtEl><p:attrNameLst>
<p:attrName>style.visibility</p:attrName></p:attrNameLst></p:cBhvr><p:to><p:strVal val="visible"/>
</p:to></p:set></p:childTnLst></p:cTn></p:par>"""


@dataclass(frozen=True)
class Sheet:
    """A slide as the browser has drawn it."""

    title: str
    label: str  # its page and view
    finding: str  # or why there is none
    facts: Sequence[dict[str, Any]]
    footer: str
    notes: str
    address: str
    ask_first: bool
    png: str  # in base 64; empty if there is no figure


def _clean(text: str) -> str:
    return _NOT_IN_XML.sub("▯", text)


def _place(shape: Any, box: Sequence[float]) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Pt, box)


def _write(shape: Any, *paragraphs: tuple[str, float, str, bool]) -> None:
    """Each is its text, size, colour and whether it is bold."""
    frame = shape.text_frame
    frame.word_wrap, frame.vertical_anchor = True, MSO_ANCHOR.MIDDLE
    frame.auto_size = MSO_AUTO_SIZE.NONE
    for index, (text, size, colour, is_bold) in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
        paragraph.text, paragraph.alignment = _clean(text), PP_ALIGN.LEFT
        for font in (run.font for run in paragraph.runs):
            font.name, font.size, font.bold = "Arial", Pt(size), is_bold
            font.color.rgb = RGBColor.from_string(colour[1:])


def _facts(slide: Any, facts: Sequence[dict[str, Any]]) -> list[Any]:
    boxes, pitch = [], (_WIDE + 8) / max(1, len(facts))
    size = 14 if all(8 * len(fact["value"]) < pitch for fact in facts) else 11
    for index, fact in enumerate(facts):
        place = (_MARGIN + pitch * index, _FOOTER_TOP - _FACTS_HEIGHT, pitch - 8, _FACTS_HEIGHT)
        boxes.append(box := slide.shapes.add_textbox(*map(Pt, place)))
        box.fill.solid()
        box.fill.fore_color.rgb = RGBColor.from_string(PANEL[1:])
        ink = {"pass": PASS, "fail": FAIL}.get(fact["tone"], MUTED)
        _write(box, (fact["label"], 11, ink, False), (fact["value"], size, INK, size > 11))
    return boxes


def _reveal_on_click(slide: Any, paragraph: int, others: Sequence[Any]) -> None:
    finding = f'<p:txEl><p:pRg st="{paragraph}" end="{paragraph}"/></p:txEl>'
    targets = [(slide.shapes.title, finding), *((shape, "") for shape in others)]
    effects = "".join(
        _EFFECT.format(
            id=5 + n, when="withEffect" if n else "clickEffect", shape=shape.shape_id, part=part
        )
        for n, (shape, part) in enumerate(targets)
    )
    slide.element.append(parse_xml(_APPEARS.format(effects=effects)))


def _fill(slide: Any, sheet: Sheet) -> None:
    heading = [(sheet.title, 16, MODEL, True)] * bool(sheet.title)
    size = 22 if len(sheet.finding) <= 140 else 18 if len(sheet.finding) <= 180 else 15
    _write(slide.shapes.title, *heading, (sheet.finding, size, INK, True))
    if sheet.png:
        room = _FOOTER_TOP - _FIGURE_TOP - (_FACTS_HEIGHT + 4) * bool(sheet.facts)
        scale = min(_WIDE / PICTURE[0], room / PICTURE[1])
        width, height = (scale * side for side in PICTURE)
        place = ((SLIDE[0] - width) / 2, _FIGURE_TOP + (room - height) / 2, width, height)
        picture = slide.shapes.add_picture(io.BytesIO(base64.b64decode(sheet.png)), *map(Pt, place))
        picture.name = "Figure"
        picture.element.xpath(".//p:cNvPr")[0].set(
            "descr", _clean(f"{sheet.label}. {sheet.finding}")
        )
    facts = _facts(slide, sheet.facts)
    footer = slide.shapes.add_textbox(*map(Pt, (_MARGIN, _FOOTER_TOP, _WIDE, 28)))
    _write(footer, (sheet.footer, 10, MUTED, False))
    if sheet.ask_first:
        _reveal_on_click(slide, len(heading), facts)
    notes = slide.notes_slide.notes_text_frame
    notes.text = _clean(sheet.notes)
    live = notes.add_paragraph() if sheet.notes else notes.paragraphs[0]
    live.add_run().text = "Live: "
    link = live.add_run()
    link.text = link.hyperlink.address = sheet.address


def powerpoint(title: str, sheets: Sequence[Sheet]) -> bytes:
    deck = Presentation()
    stretch = Pt(SLIDE[0]) / (deck.slide_width or 1)
    deck.slide_width, deck.slide_height = map(Pt, SLIDE)
    # The template is 4:3, and slides that a lecturer adds should fill the width too.
    shapes = [shape for part in (deck.slide_master, *deck.slide_layouts) for shape in part.shapes]
    for shape, box in [(s, (s.left, s.top, s.width, s.height)) for s in shapes]:
        _place(shape, [side.pt * by for side, by in zip(box, (stretch, 1) * 2, strict=True)])
    layout = deck.slide_layouts[_TITLE_ONLY]
    _place(next(iter(layout.placeholders)), _TITLE)
    about = deck.core_properties
    about.title, about.last_modified_by, about.comments = _clean(title), "", ""
    for sheet in sheets:
        _fill(deck.slides.add_slide(layout), sheet)
    deck.save(file := io.BytesIO())
    return file.getvalue()
