import json
import shutil

from harness.api import Agent, Project, data
from harness.hall import MODEL_KEY
from webapp.infra.process.config import ROOT

FIXTURE = ROOT / "tests/fixtures/format-0001"


def test_a_data_folder_of_the_first_format_opens_and_carries_on(new_hall, model):
    facts, hall = json.loads((FIXTURE / "facts.json").read_text()), new_hall()
    shutil.copytree(FIXTURE / "data", hall.data)
    project, workspace = Project(hall.start(), facts["project_id"], facts["key"]), facts["workspace"]
    keeper, careful = Agent("keeper", facts["keeper"]), Agent("careful", facts["careful"])

    assert hall.sign_in().get(project.url(), follow_redirects=True).status_code == 200
    assert project.task({"task_id": facts["ended"]})["result_summary"] == "An old answer."
    assert data(project.v1.get("/providers/scripted"))["apiKey"].endswith(MODEL_KEY[-4:])

    data(project.v1.put("/providers/scripted", json={"baseUrl": f"{model.url}/v1", "apiKey": MODEL_KEY}))
    assert "Grüße, 世界" in project.use(keeper, "read_file", workspace, path="notes/kept.txt")
    assert "opens at nine" in project.use(keeper, "recall_memory", workspace, keyword="harbour")
    (plan,) = project.plans(careful.channel, workspace)
    data(project.decide(plan, workspace))
    assert project.finish({"task_id": facts["waiting"]})["result_summary"] == "Written."
