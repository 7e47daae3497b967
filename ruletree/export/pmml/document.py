"""The PMML document."""

from xml.etree.ElementTree import indent, tostring

from ruletree.export.plan import heading
from ruletree.export.pmml.elements import element
from ruletree.export.pmml.ensemble import ensemble_model
from ruletree.export.pmml.fields import Fields
from ruletree.export.pmml.trees import rules_model
from ruletree.model.fitted import Fitted
from ruletree.version import __version__

_NAMESPACE = "http://www.dmg.org/PMML-4_4"


def to_pmml(fitted: Fitted) -> str:
    fields, predictor = Fields(fitted), fitted.predictor
    application = element("Application", name="ruletree", version=__version__)
    document = element(
        "PMML",
        element("Header", application, description=" ".join(heading(fitted))),
        fields.dictionary(),
        *[element("TransformationDictionary", *fields.derived)] * bool(fields.derived),
        rules_model(fitted, fields) if predictor.has_rules else ensemble_model(predictor, fields),
        xmlns=_NAMESPACE,
        version="4.4",
    )
    indent(document, " ")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(document, "unicode")}\n'
