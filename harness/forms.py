"""Fills in a page's form as a browser would, through a Flask test client or an HTTP client."""

import lxml.html


class OpenForm:
    """The form that has a field of this name, as it stood when the page was loaded."""

    def __init__(self, client, url, field, html=None):
        self.client, self.url, self.field = client, url, field
        page = lxml.html.fromstring(html or client.get(url).text)
        (self.element,) = page.xpath("//form[.//*[@name=$field]]", field=field)[:1]
        self.response = None

    @property
    def values(self):
        found = {}
        for field in self.element.inputs:
            if not field.name or "disabled" in field.attrib or field.get("type") == "file":
                continue
            if field.get("type") not in ("checkbox", "radio") or field.checked:
                value = field.get("value", "") if field.tag == "input" else field.value or ""
                found.setdefault(field.name, []).append(value.removeprefix("\n"))
        return found

    def submit(self, **typed):
        """A value of None unticks a box. After a refusal, this form is the one that came back."""
        sent = {name: value for name, value in (self.values | typed).items() if value is not None}
        self.response = self.client.post(self.element.get("action") or self.url, data=sent)
        if self.response.status_code == 422:
            self.element = OpenForm(self.client, self.url, self.field, self.response.text).element
        return self.response
