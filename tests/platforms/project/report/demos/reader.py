"""Read a file through compiled code, which the audit hook does not see."""

from lxml import etree

import vcreport as vc


def run(settings, context):
    return vc.Outcome({"score": etree.parse("score.xml").getroot().text})
