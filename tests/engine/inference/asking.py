import threading
from dataclasses import replace

from engine.inference.seam import ChatMessage, Request, Said, Sampling

SYSTEM = ChatMessage("system", "You are a helpful companion who answers at length.")
ASK = Request(
    (SYSTEM, ChatMessage("user", "Tell me a story about a fox.")),
    stable=1,
    max_tokens=10,
    thinking_budget=0,
    sampling=Sampling(seed=1),
)


def write(model, request):
    *events, end = model.generate(request, threading.Event())
    return [event.token for event in events if isinstance(event, Said)], end


def text(model, request):
    return "".join(token.text for token in write(model, request)[0])


def later(turns, question="And then?"):
    history = [SYSTEM]
    for number in range(turns):
        history += [ChatMessage("user", f"Question {number}?"), ChatMessage("assistant", f"Answer {number}.")]
    messages = (*history, ChatMessage("user", question))
    return replace(ASK, messages=messages, stable=len(history), sampling=Sampling(0), cache_key="chat")
