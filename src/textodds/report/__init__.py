"""Pages for people: one file each, with no script and nothing to fetch."""

from textodds.report.pages import evaluation_page, explanation_page, features_page, html_report

__all__ = ["evaluation_page", "explanation_page", "features_page", "html_report"]
