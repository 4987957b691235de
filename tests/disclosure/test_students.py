import pytest
from training.test_cascade import in_use, released, server  # noqa: F401

from projects import query, update
from tapeline.disclosure.markdown import appendix

pytestmark = pytest.mark.slow


def test_a_cascade_credits_its_student_and_its_llm(tmp_path, released, server):  # noqa: F811
    project = in_use(tmp_path, released, server, "cascade = 0.9")
    update(project, "label_status", "cascade_audit", "llm_prompts")
    text = appendix(project.warehouse, project.settings)
    student, texts, kept = query(project.home, "SELECT annotator, texts, kept FROM cascade_audit").row(0)
    assert 0 < kept < texts
    assert f"made by LLMs (small) and the classifier {student}." in text
    assert f"The student {student} (TF-IDF and logistic regression), fitted on " in text
    assert f"It labelled {kept} of {texts} distinct texts alone" in text and "with labels from labels.csv" in text
    assert str(released.parent) not in text
