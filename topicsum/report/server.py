"""`topicsum serve`: a form on this machine's loopback address."""

import html
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from topicsum.common.errors import InputError, blame, import_extra
from topicsum.report.page import embedded
from topicsum.summarizer import Summarizer

_HOST = "127.0.0.1"
_FONTS = ["system-ui", "sans-serif"]


def serve(model: str, port: int, device: str | None = None) -> None:
    if not 0 < port < 65536:
        raise InputError(f"port: {port} is not from 1 to 65535")
    with tempfile.TemporaryDirectory(prefix="topicsum-") as uploads:
        os.environ |= {"GRADIO_ANALYTICS_ENABLED": "False", "GRADIO_TEMP_DIR": uploads}
        gradio = import_extra("gradio", "serve")
        from starlette.middleware import Middleware
        from starlette.middleware.trustedhost import TrustedHostMiddleware

        form = _form(gradio, Summarizer(model, device=device).load())
        # Checking the Host header keeps out a web page whose own name is made to point here.
        middleware = [Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"]), Middleware(_OwnOriginOnly)]
        with blame(f"port {port}", "cannot be used; choose another with --port", OSError):
            form.launch(
                server_name=_HOST,
                server_port=port,
                share=False,
                ssr_mode=False,
                mcp_server=False,
                enable_monitoring=False,
                max_file_size="2gb",
                footer_links=[],
                theme=gradio.themes.Base(font=_FONTS, font_mono=["monospace"]),
                app_kwargs={"middleware": middleware},
                quiet=True,
                prevent_thread_lock=True,
            )
        print(f"Open http://{_HOST}:{port} and stop with Ctrl-C.", flush=True)
        form.block_thread()


class _OwnOriginOnly:
    """Gradio's page links to other hosts. This tells the browser not to contact them."""

    _POLICY = b"default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"

    def __init__(self, app: Any) -> None:
        self._app = app

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async def with_policy(message: Any) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"content-security-policy", self._POLICY)]
            await send(message)

        await self._app(scope, receive, with_policy)


def _form(gradio: Any, summarizer: Summarizer) -> Any:
    def respond(
        text: str, files: Sequence[str] | None, side: str, media: Sequence[str] | None, words: int | None
    ) -> str:
        documents: list[str | Path] = [*([text] if text and text.strip() else []), *map(Path, files or ())]
        try:
            return embedded(
                summarizer(documents, [side or "", *map(Path, media or ())], max_words=words or None).to_html()
            )
        except InputError as error:
            message = str(error)
            for path in map(Path, [*(files or ()), *(media or ())]):
                message = message.replace(str(path), path.name)
            return f'<p role="alert">{html.escape(message)}</p>'

    with gradio.Blocks(title="topicsum", analytics_enabled=False, fill_width=True) as form:
        gradio.Markdown("## topicsum")
        with gradio.Row(equal_height=True):
            text = gradio.Textbox(label="Document", placeholder="Paste text here", lines=6, max_lines=6, scale=3)
            files = gradio.File(label="Or files", file_count="multiple", height=190)
            with gradio.Column(scale=2):
                side = gradio.Textbox(label="Side", placeholder="A query, title or caption")
                words = gradio.Number(0, label="Most words (0 for about 60)", precision=0)
            media = gradio.File(label="Images or video", file_count="multiple", height=190)
        button = gradio.Button("Summarize", variant="primary")
        result = gradio.HTML(padding=False)
        gradio.on([button.click, side.submit], respond, [text, files, side, media, words], result, api_name="summarize")
    return form
