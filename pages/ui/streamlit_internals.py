"""Everything that relies on more than Streamlit's public interface, each with its reason.

Run the browser tests before allowing a newer Streamlit: this is the file that may need mending.
"""

from streamlit import net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx

from pages import GROUPS, TITLES


def stay_offline() -> None:
    """Before it refuses a foreign origin, Streamlit asks a web service for our public address."""
    net_util.get_external_ip = lambda: None  # type: ignore[assignment]


def release_uploads() -> None:
    """Streamlit holds every uploaded file until the tab closes, which is 50 MB a viewer."""
    if context := get_script_run_ctx():
        context.uploaded_file_mgr.remove_session_files(context.session_id)


# Streamlit remembers light or dark only for the path that the tab was opened at.
SHARE_THEME = """
function shareTheme(paths) {
  const key = (path) => `stActiveTheme-${path}-v2`;
  const opened = new URL(performance.getEntriesByType("navigation")[0].name).pathname;
  const theme = localStorage.getItem(key(opened));
  if (theme) for (const path of paths) localStorage.setItem(key(path), theme);
}
"""

# No option sets the page's padding, hides the header and sidebar for a presentation, or hides
# an uploader's size limit where ours is the one that counts.
STYLE = """
[data-testid="stMainBlockContainer"] { padding: 58px 24px 40px; }
[data-testid="stMainBlockContainer"] > [data-testid="stVerticalBlock"] { gap: 8px; }
.st-key-text [data-testid="stFileUploaderDropzoneInstructions"] { visibility: hidden; }
[data-stale="true"] { opacity: 1 !important; }
[data-testid="stStatusWidget"] { display: none; }
[data-testid="stSidebarHeader"] { height: 44px; margin-bottom: 0; }
[data-testid="stSidebarHeader"]::before {
  content: "Transformer Lab"; font-weight: 700; font-size: 1.2rem; white-space: nowrap;
}
[data-testid="stSidebarContent"] { padding-inline: 16px; scrollbar-gutter: auto; }
[data-testid="stSidebarUserContent"] { padding: 0 0 8px; }
.presenting :is([data-testid="stHeader"], [data-testid="stSidebar"], .st-key-lesson) {
  display: none;
}
.presenting [data-testid="stMainBlockContainer"] { padding: 12px 24px 0; }
@media (max-width: 767px) {
  :root [data-testid="stMainBlockContainer"] { padding-inline: 10px; }
}
"""

_DIVIDER = """padding-left: 11px;
  background: linear-gradient(var(--edge) 0 0) 5px / 1px 75% no-repeat;"""
# Streamlit's own sections are drop-down menus, which hide the pages. These name them in place.
STYLE += """
[data-testid="stTopNav"] + div { min-width: 0; }
[data-testid="stTopNav"] .rc-overflow-item { position: relative; padding-top: 16px; }
[data-testid="stTopNav"] .rc-overflow-item::before {
  position: absolute; top: 3px; left: 19px; white-space: nowrap; color: var(--muted);
  font-size: 11px; letter-spacing: 0.04em; text-transform: uppercase;
}
""" + "".join(
    f"""
[data-testid="stTopNav"] .rc-overflow-item:nth-child({TITLES.index(first) + 1}) {{
  &::before {{ content: "{name}"; {"left: 8px" * (first == TITLES[0])} }}
  {_DIVIDER * (first != TITLES[0])}
}}"""
    for name, (first, *_) in GROUPS.items()
)
