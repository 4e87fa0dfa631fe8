"""A sign-in with a password from a command and a one-time code, which pyotp checks."""

import base64
import time

from ..harness.site import Request, Response, Site
from ..harness.workspace import Ran, Workspace, grants
from . import EXAMPLES, ask

PASSWORD = "c0rrect horse"
SEED = base64.b32encode(b"an example seed 1234").decode()
CODES = """import json, sys, pyotp
totp = pyotp.parse_uri(sys.argv[1])
print(json.dumps([totp.at(second) for second in range(int(sys.argv[2]), int(sys.argv[3]) + 1)]))"""
# It notes that it has run, and prints more than the password, as `pass` does.
COMMAND = "--sensitive-data-command=password=echo >> runs; cat vault"


def _site(work: Workspace) -> Site:
    """Each page repeats what it was sent."""
    work.write("vault", f"{PASSWORD}\nlogin: ada\n")
    start = "<form method=post action=/in><label>Password <input type=password name=pw></label><button>Sign in"
    second = "<form method=post action=/code><label>Code <input name=code></label><button>Verify</button></form>"

    def basic(request: Request) -> Response:
        is_known = request.headers.get("Authorization") == f"Basic {base64.b64encode(b'ada:s3cret').decode()}"
        return Response("Welcome") if is_known else Response("No", 401, headers={"WWW-Authenticate": "Basic"})

    return work.site(
        {
            "/": start,
            "/in": lambda request: f"{second}You typed {request.fields['pw']}",
            "/code": lambda request: f"Welcome. You typed {request.fields['code']}, from the key {SEED}",
            "/basic": basic,
        }
    )


def _sign_in(work: Workspace, site: Site, *flags: str) -> Ran:
    return work.wend("run", EXAMPLES / "two-factor.flow", f"--set=site={site.origin}", *grants(site), *flags)


def codes_agree_with_pyotp_and_nothing_is_recorded(work: Workspace) -> None:
    site, plain = _site(work), f"otpauth://totp/Shop:ada?secret={SEED}&issuer=Shop"
    unusual = f"{plain}&algorithm=SHA256&digits=8&period=45"
    pasted = " ".join(SEED[at : at + 4] for at in range(0, len(SEED), 4)).lower()
    seeds = {
        plain: f"--sensitive-data=shop_totp={pasted}",
        unusual: f"--sensitive-data-command=shop_totp=echo '{unusual}'",
    }
    for address, flag in seeds.items():
        started, ran = int(time.time()), _sign_in(work, site, COMMAND, flag)
        assert ran.status == 0, ran
        code = site.received("/code")[-1]["code"]
        assert code in ask("pyotp", CODES, address, started, int(time.time())), (address, code)
        records = ran.stdout + ran.stderr + "".join(file.read_text() for file in work.state.rglob("*.jsonl"))
        assert "You typed <secret>shop_totp" in records
        assert not [text for text in (PASSWORD, SEED, pasted, f"typed {code}") if text in records]
    assert site.received("/in") == [{"pw": PASSWORD}] * 2 and (work.folder / "runs").read_text() == "\n" * 2


def a_command_runs_only_for_its_own_site(work: Workspace) -> None:
    site, seed = _site(work), f"--sensitive-data=shop_totp={SEED}"
    ran = _sign_in(work, site, COMMAND, seed, "--sensitive-data-domain=https://shop.example=password")
    assert ran.status == 3 and not (work.folder / "runs").exists(), ran
    ran = _sign_in(work, site, "--sensitive-data-command=password=cat vault; cat vault >&2; exit 4", seed)
    assert ran.status == 1 and "status: 4" in ran.stderr and PASSWORD not in ran.stderr, ran
    assert not site.received("/in")
    ran = work.run(site, 'open /basic\nexpect "Welcome"', COMMAND, "--sensitive-data-command=http_auth=echo ada:s3cret")
    assert ran.status == 0 and not (work.folder / "runs").exists(), ran
