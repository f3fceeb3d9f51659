"""A server on the Python SDK. Its arguments are a transport and, for HTTP, a port."""

import sys
from typing import Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import ToolAnnotations
from pydantic import BaseModel

server = MCPServer("notes", instructions="Keep each note short.")
notes: list[str] = []


class Filing(BaseModel):
    shelf: Literal["top", "bottom"]
    copies: int = 1


@server.tool()
def add_note(text: str) -> str:
    """Keep a note."""
    notes.append(text)
    return f"Kept note {len(notes)}."


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def list_notes() -> list[str]:
    """Give every note."""
    return notes


@server.tool()
async def file_notes(context: Context) -> str:
    """File the notes where the user wants them."""
    answer = await context.elicit("Where do the notes go?", Filing)
    if answer.action != "accept":
        return "Not filed."
    return f"Filed {answer.data.copies} on the {answer.data.shelf} shelf."


@server.resource("note://{number}")
def note(number: int) -> str:
    return notes[number - 1]


transport, *port = sys.argv[1:]
server.run(transport, **({"host": "127.0.0.1", "port": int(port[0])} if port else {}))
