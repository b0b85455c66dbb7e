"""Asking a language model at an OpenAI-compatible address. Only `propose` comes here."""

import os
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import urlsplit

from prereqflow.errors import PrereqflowError, UsageError
from prereqflow.progress import Progress, heartbeat
from prereqflow.results.proposal import request

# Each request lists every skill, so that a link can join any two, and asks about few enough for one answer.
_SKILLS_ASKED, _FEWEST_ASKED = 50, 13
# The client would add a description of this machine, and whatever the OPENAI_* variables hold.
_HEADERS = {
    "accept",
    "accept-encoding",
    "authorization",
    "content-length",
    "content-type",
    "host",
    "user-agent",
}


class Endpoint:
    def __init__(self, url: str, model: str, key_env: str | None) -> None:
        try:
            import openai
        except ImportError:
            raise UsageError(
                '--endpoint needs the OpenAI client: pip install "prereqflow[propose]"'
            ) from None
        self._host, self._model, self.cut_off = _host(url), model, 0
        self._key = os.environ.get(key_env, "").strip() if key_env else ""
        if key_env is not None and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise UsageError("--key-env takes the name of a variable that is set to the key")
        transport = openai.DefaultHttpxClient(
            follow_redirects=False,
            trust_env=self._host not in ("localhost", "127.0.0.1", "::1"),  # A local model needs no proxy.
            event_hooks={"request": [self._keep_own_headers]},
        )
        base = url.rstrip("/").removesuffix("/chat/completions")
        self._client = openai.OpenAI(base_url=base, api_key=self._key or "none", http_client=transport)

    def answers(self, skills: Sequence[str]) -> Iterator[str]:
        """An answer for each few skills, as it arrives."""
        progress = Progress("propose")
        with self._client, heartbeat("propose", every=120):
            for start in range(0, len(skills), _SKILLS_ASKED):
                progress.update(f"{start:,} of {len(skills):,} skills")
                yield from self._answers(skills, skills[start : start + _SKILLS_ASKED])

    def _answers(self, skills: Sequence[str], asked: Sequence[str]) -> Iterator[str]:
        text, is_cut_off = self._ask(request(skills, asked))
        if not is_cut_off:
            yield text
        elif len(asked) > _FEWEST_ASKED:
            yield from self._answers(skills, asked[: len(asked) // 2])
            yield from self._answers(skills, asked[len(asked) // 2 :])
        else:
            self.cut_off += len(asked)
            yield text.rpartition("\n")[0]  # Half a name may be another skill's.

    def _ask(self, text: str) -> tuple[str, bool]:
        """Neither a temperature nor a length is sent, since some models refuse each."""
        import openai

        try:
            reply = self._client.chat.completions.create(
                model=self._model, messages=[{"role": "user", "content": text}]
            )
            choice = reply.choices[0]
            if isinstance(answer := choice.message.content or "", str):
                return answer, choice.finish_reason == "length"
        except openai.APIStatusError as error:
            hint = {401: "; name the key's variable with --key-env", 404: "; check --endpoint and --model"}
            said = error.body.get("message") if isinstance(error.body, dict) else error.body
            said = str(said or "no reason given")
            said = (said.replace(self._key, "***") if self._key else said)[:300]
            raise PrereqflowError(
                f"{self._host} answered {error.status_code} ({said}){hint.get(error.status_code, '')}"
            ) from None
        except openai.APIConnectionError as error:
            raise PrereqflowError(f"no answer from {self._host}: {error.__cause__ or error}") from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):
            pass  # The client does not check the shape of a reply.
        raise PrereqflowError(f"{self._host} gave no chat completion; --endpoint usually ends in /v1")

    def _keep_own_headers(self, outgoing: Any) -> None:
        for name in set(outgoing.headers) - _HEADERS:
            del outgoing.headers[name]
        outgoing.headers.pop("authorization", None)
        if self._key:
            outgoing.headers["authorization"] = f"Bearer {self._key}"


def _host(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable()
        if is_sound and parts.hostname and not (parts.username or parts.password or parts.query):
            return parts.hostname
    except ValueError:
        pass
    raise UsageError("--endpoint takes an address such as http://localhost:8080/v1, with no key in it")
