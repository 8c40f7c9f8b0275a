# An absolute symbolic link leads to the file that the target's own mounts have there.
# REQUIRES: namespaces
from pathlib import Path

from harness.session import Session
from harness.target import Target

for place in ("host", "container"):
    Path(place).mkdir()
    Path(place, "app.py").write_text(f"lambda: inner()  # in the {place}\n")
link = Path("link.py").absolute()
link.symlink_to(Path("host/app.py").absolute())
mount = 'mount --bind ../container ../host && exec "$@"'
wrapper = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]

with Target("named_files.py", link, wrapper=wrapper) as target, Session() as session:
    session.attach(target)
    text = session.run("py-stack all")
    assert "in the container" in text and "in the host" not in text and "[the file" not in text
