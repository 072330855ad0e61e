"""Finding and pressing things on a page."""


def figure(page, title):
    return page.locator("figure", has=page.locator("figcaption", has_text=title))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def go(page, name):
    """Follows a link in the bar at the top."""
    page.get_by_role("navigation", name="Pages").get_by_role("link", name=name).click()


def note(page):
    return page.locator(".note").first
