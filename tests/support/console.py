"""The console without a browser: a page's text, and its buttons pressed with what their forms really carry."""

import html
import re

import lxml.html
from support.serving import log_in


def text_of(markup):
    return " ".join(html.unescape(re.sub("<.*?>", " ", markup, flags=re.S)).split())


class Button:
    """As it was when its page was shown."""

    def __init__(self, person, element):
        self._person, self._element = person, element
        self.question = element.get("data-confirm")

    def press(self, files=None, ticks=()):
        """Returns the text of the notices on the page that follows."""
        element, [form] = self._element, self._element.iterancestors("form")
        data = {each.name: [each.value] for each in form.xpath(".//input[@type='hidden']")}
        for box in form.xpath(".//input[@data-key]"):
            if box.get("data-key") in ticks:
                data.setdefault(box.name, []).append(box.get("value"))
        if element.get("name"):
            data[element.get("name")] = [element.get("value")]
        page = self._person.post(element.get("formaction", form.action), data=data, files=files, follow_redirects=True)
        self.notices = lxml.html.fromstring(page.text).xpath("//*[@role='status']")
        return " | ".join(text_of(lxml.html.tostring(each, encoding="unicode")) for each in self.notices)


class Console:
    def __init__(self, person):
        log_in(person)
        self._person = person

    def text(self, path):
        return text_of(self._person.get(path).text)

    def buttons(self, path):
        page = lxml.html.fromstring(self._person.get(path).text)
        return {each.text.strip(): Button(self._person, each) for each in reversed(page.xpath("//main//button"))}

    def press(self, path, label, **options):
        return self.buttons(path)[label].press(**options)
