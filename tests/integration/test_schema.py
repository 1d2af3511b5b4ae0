"""Generated requests find no server error, and no reply that breaks the OpenAPI document."""

import os
import re
from contextlib import suppress
from pathlib import Path
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

import app
from tests.support.service import WEEKS, Service

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("SCHEMA_EXAMPLES", 8))


@pytest.fixture(scope="module")
def service(new_database, analysed_database):
    with Service.running(new_database(analysed_database)) as service:
        yield service


@pytest.mark.parametrize("method", ["GET", "PATCH", "POST", "PUT", "DELETE"])
def test_generated_requests_get_documented_replies(service, method):
    """No job runs here, so no generated feed or webhook address is ever called."""
    alarm = service.items("~/bursts")[0]
    real = {"collection": "news", "day": WEEKS[2], "burst_id": alarm["id"], "model_id": service.get("~")["model_id"]}
    real |= {name: alarm[name] for name in ("story_id", "topic_id")}
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json"))
    operations = [found.ok() for found in schema.get_all_operations() if found.ok().method.upper() == method]
    assert operations
    for operation in reversed(operations):  # the collection is deleted last
        for mode in schemathesis.GenerationMode:
            _try(service, operation, mode, real)


def _try(service, operation, mode, real):
    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(operation.as_strategy(generation_mode=mode))
    def send(case):
        if mode is schemathesis.GenerationMode.POSITIVE:
            case.path_parameters |= {name: value for name, value in real.items() if name in case.path_parameters}
        request = case.as_transport_kwargs(base_url="http://testserver")
        request["headers"] = {"Content-Type": case.media_type or "application/json"}
        del request["cookies"]
        if isinstance(request.get("data"), bytes | str):
            request["content"] = request.pop("data")
        case.validate_response(service.http.request(**request), checks=CHECKS)

    with suppress(SkipTest, Unsatisfiable):  # nothing about this operation can be made invalid
        send()


def test_every_error_code_in_the_source_is_documented(service):
    source = "".join(path.read_text() for path in Path(app.__file__).parent.rglob("*.py"))
    not_from_the_api = {"backup_too_new", "damaged_backup", "database_not_empty", "database_too_new", "no_words"}
    not_from_the_api.add("cross_site_request")
    document = service.request("GET", "/openapi.json").text
    assert {code for code in re.findall(r'\bcode="(\w+)"', source) if f"`{code}`" not in document} == not_from_the_api
