"""An OpenAI-compatible chat server that follows a script and is as strict as the real ones.

Usage: python -m harness.scripted PORT   (standard library only; listens on 127.0.0.1)

The script is a JSON list after `SCRIPT:` in the newest user message that has one. The server plays one
step per model call, counting the assistant messages that follow that user message. Without a script, or
past its end, it answers "done"; so does a step that calls a tool when the request offers none.

    {"say": "text"}                     answer with this text
    {"words": 50, "gap": 0.05}          stream 50 words, 0.05 s apart
    {"call": "name", "args": {...}}     call one tool; "raw": "{oops" sends those arguments as they are
    {"calls": [{"call": ...}, ...]}     call several tools in one turn
    {"echo": true}                      answer with the results of the last tool calls
    ... "wait": 2                       sleep before the first byte
    ... "fail": 429, "times": 2         answer with this status first, twice (Retry-After: 1)
    ... "cut": 1                        drop the connection half way, once
    ... "repeat": true                  play this step for ever

A request that forces a tool, asks for a JSON schema, or offers `choose_agent` or `propose_plan` gets a
value built from the schema. An enum takes the value named after the newest `PICK:`. Those turns are
not steps, and neither is an assistant message that restates such a value (a plan written out as text).
An entry {"propose_plan": {...}} anywhere in the script gives that tool its arguments instead.

The model name picks a dialect (see `rules.DIALECTS`). The API key `bad-key` gets a 401 that quotes it.
GET /requests?match=TEXT lists the chat requests whose body holds TEXT. POST /sink/... accepts anything
(answering with the `reply` query value, after `wait` seconds), and GET /sink?match=TEXT lists what it was sent.
GET /text?say=WORD&times=N and GET /redirect?to=URL are pages for the web tools to fetch.
"""
