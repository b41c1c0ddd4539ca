"""Certificates made on the spot, by the openssl program."""

import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

_NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc")


def openssl(*words: object) -> None:
    subprocess.run(["openssl", *map(str, words)], check=True, capture_output=True)


@dataclass(frozen=True)
class Identity:
    """A certificate for 127.0.0.1, its key, and the authority that its holder trusts."""

    cert: Path
    key: Path
    authority: Path

    @property
    def flags(self) -> list[str]:
        files = {"cert": self.cert, "key": self.key, "ca-cert": self.authority}
        return [word for kind, path in files.items() for word in (f"--tls-{kind}-file", str(path))]

    def client_context(self) -> ssl.SSLContext:
        context = ssl.create_default_context(cafile=self.authority)
        context.load_cert_chain(self.cert, self.key)
        return context


class Authority:
    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._key = directory / "authority.key"
        self.cert = directory / "authority.crt"
        files = ("-keyout", self._key, "-out", self.cert)
        openssl("req", "-x509", *_NEW_KEY, "-subj", f"/CN={directory.name}", *files)

    def issue(self, name: str, days: int = 2) -> Identity:
        request, cert, key = (self._directory / f"{name}.{end}" for end in ("csr", "crt", "key"))
        subject = ("-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1")
        openssl("req", *_NEW_KEY, *subject, "-keyout", key, "-out", request)
        signer = ("-CA", self.cert, "-CAkey", self._key, "-copy_extensions", "copy")
        openssl("x509", "-req", "-in", request, *signer, "-days", days, "-out", cert)
        return Identity(cert, key, self.cert)
