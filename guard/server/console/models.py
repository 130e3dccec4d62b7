"""Who answers in the playground: a stand-in, or the upstream when a model is named."""

from functools import partial

import httpx
from starlette.requests import Request

from guard.authoring.stand_in import repeat
from guard.core.errors import Unavailable
from guard.server.admin_settings import AdminSettings
from guard.server.console.scratch import Model
from guard.server.context import context_of
from guard.server.settings import Settings

_PATIENCE = 120


def model_for(request: Request) -> tuple[str | None, Model]:
    """Its name, which the stand-in lacks, and the model."""
    settings, admin = context_of(request).settings, request.app.state.admin
    if settings.upstream is None or admin.playground_model is None:
        return None, lambda prompt, _question: repeat(prompt)
    return admin.playground_model, partial(_ask, settings, admin)


def _ask(settings: Settings, admin: AdminSettings, prompt: str, question: str) -> str:
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": question}]
    try:
        response = httpx.post(
            f"{settings.upstream}/chat/completions",
            json={"model": admin.playground_model, "messages": messages},
            headers={"authorization": f"Bearer {admin.playground_key}"},
            proxy=settings.upstream_proxy,
            timeout=min(settings.upstream_timeout, _PATIENCE),
            trust_env=False,
        )
        return str(response.raise_for_status().json()["choices"][0]["message"]["content"] or "")
    except (httpx.HTTPError, ValueError, LookupError, TypeError) as error:
        raise Unavailable(
            f"the model did not answer ({type(error).__name__}): check the upstream, "
            "GUARD_PLAYGROUND_MODEL and GUARD_PLAYGROUND_KEY"
        ) from None
