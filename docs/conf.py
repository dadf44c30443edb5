"""Settings of the manual's site, which scripts/build-site builds."""

import isel_rs

project = "isel_rs"
release = isel_rs.__version__

# autodoc imports the package, since selectors get their signatures and docstrings on import.
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc", "sphinx.ext.autosummary"]
exclude_patterns = ["_site"]
templates_path = ["_site/templates"]
myst_heading_anchors = 3
smartquotes = False  # it would turn the -- of a flag into a dash

default_role = "literal"
autodoc_typehints = "none"  # the docstrings give the types in words
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["_site/static"]
html_css_files = ["tables.css"]
html_copy_source = False
html_show_copyright = False


def skip_scikit_learns_own(app, what, name, member, skip, options):
    """Leave out the methods that scikit-learn adds, whose docstrings link into its manual."""
    return (getattr(member, "__module__", None) or "").startswith("sklearn.") or None


def setup(app):
    app.connect("autodoc-skip-member", skip_scikit_learns_own)
