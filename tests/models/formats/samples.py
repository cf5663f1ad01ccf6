"""Small files of every format, for property tests and the fuzzer to damage."""

from models.formats.files import WRITERS
from models.ink.ink import Ink
from models.synthetic.writer import Writer

OFFICE = b"""<i:ink xmlns:i="http://www.w3.org/2003/InkML"><i:definitions><i:context xml:id="c">
<i:inkSource xml:id="s"><i:traceFormat><i:channel name="X" type="integer" units="cm"/>
<i:channel name="Y" units="in" orientation="-ve"/><i:channel name="F" min="0" max="255"/>
<i:intermittentChannels><i:channel name="S"/></i:intermittentChannels></i:traceFormat>
<i:channelProperty channel="X" name="resolution" value="1000" units="1/cm"/></i:inkSource>
</i:context></i:definitions><i:traceGroup contextRef="#c"><i:trace timeOffset="9">
32 6 27 T,'34'0'10,"0"0"29 F,-2 0-13,* ? !#1F T</i:trace></i:traceGroup></i:ink>"""


def short_ink() -> Ink:
    ink = Writer(0).genuine(0)
    return ink.select(slice(0, None, len(ink) // 8))


def samples() -> list[tuple[str, bytes]]:
    written = (".csv", ".inkml", ".sdi", ".json", ".sigstring")
    return [
        *((extension, WRITERS[extension](short_ink())) for extension in written),
        (".csv", b"Title\r\nX (mm);y_mm;time_ms;pressure;stroke\r\n1,5;2;1.000,5;40%;1\r\n"),
        (".inkml", OFFICE),
        (".sigstring", b"020002000A001400FFFE010005000500"),
        (".txt", b"2\n100 500 7010 0 0 0 1023\n200 300 7020 1 0 0 9\n"),
        (".hwr", b"LABEL 3\n100 500 9 1 1\n0 0 -4 0 0\n300 200 341 1 1\n"),
        (".hwr", b"500 1000 100\n1000 1500 56\n1500 1500 46\n"),
    ]
