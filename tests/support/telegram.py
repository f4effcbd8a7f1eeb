"""A strict Bot API on loopback, and a phone to use it from.

It refuses what Telegram refuses: bad HTML, long texts, an edit that changes nothing, a tap that
is answered twice. An update stays until a later offset confirms it.
"""

import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl

TOKEN = "123456789:" + "AAFakeTokenForTests_0123456789abcdef"
OWNER = 1001
BOT = {"id": 123456789, "is_bot": True, "first_name": "Signs", "username": "signs_bot"}
ANONYMOUS = {"id": 1087968824, "is_bot": True, "first_name": "Group"}


class Refusal(Exception):
    def __init__(self, status, description, **parameters):
        self.status, self.description, self.parameters = status, description, parameters


class _Html(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.text, self.open = "", []
        bare = re.sub(r"</?(b|i|code|pre)>|&(lt|gt|amp|quot);", "", markup)
        self.feed(markup)
        self.close()
        if self.open or re.search("[<>&]", bare):
            raise Refusal(400, "Bad Request: can't parse entities")

    def handle_starttag(self, tag, attrs):
        self.open.append(tag)

    def handle_endtag(self, tag):
        if not self.open or self.open.pop() != tag:
            raise Refusal(400, "Bad Request: can't parse entities")

    def handle_data(self, data):
        self.text += data


def _units(text):
    return len(text.encode("utf-16-le")) // 2


def _chat(chat):
    return {"id": chat, "type": "private" if chat > 0 else "supergroup"}


def _user(user):
    return {"id": user, "is_bot": False, "first_name": f"Reviewer{user}"}


def _topic(topic):
    return {"message_thread_id": topic, "is_topic_message": True} if topic else {}


@dataclass
class Sent:
    id: int
    chat: int
    text: str = ""
    html: str = ""
    keyboard: list = field(default_factory=list)
    topic: int | None = None

    @property
    def buttons(self):
        return {button["text"]: button["callback_data"] for row in self.keyboard for button in row}

    @property
    def number(self):
        return int(re.search(r"#(\d+)", self.text)[1])

    def button(self, label):
        return next((data for text, data in self.buttons.items() if label in text), None)

    def wire(self):
        head = {"message_id": self.id, "date": int(time.time()), "from": BOT}
        return head | _topic(self.topic) | {"chat": _chat(self.chat), "text": self.text}


class FakeTelegram:
    def __init__(self):
        self.messages, self.toasts, self.menu, self.refusals = [], {}, [], []
        self.updates = deque()
        self.failures = {}  # a method, or "*" for all, to the refusal that it gives meanwhile
        self.migrated, self.closed_topics = {}, set()
        self._ids, self._taps, self._commands = count(1), set(), []
        self._changed = threading.Condition()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self._server.handle_error = lambda *_: None  # a client that went away
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def config(self, **more):
        settings = {"token": TOKEN, "chat_id": OWNER, "reviewers": [OWNER], "api_url": self.url}
        return settings | more

    @property
    def cards(self):
        """The messages that can be approved now."""
        return [message for message in self.messages if message.button("Approve")]

    def tap(self, message, label=None, *, data=None, user=OWNER):
        """Returns the tap's id, under which its answer appears in `toasts`."""
        tap = str(next(self._ids))
        self._taps.add(tap)
        query = {"id": tap, "from": _user(user), "chat_instance": "1", "message": message.wire()}
        self._arrive(callback_query=query | {"data": data or message.button(label)})
        return tap

    def type(
        self,
        text,
        *,
        reply_to=None,
        user=OWNER,
        chat=None,
        date=None,
        topic=None,
        anonymous=False,
        edited=False,
    ):
        chat = chat or (reply_to.chat if reply_to else user)
        message = {"message_id": next(self._ids), "date": int(date or time.time()), "text": text}
        message |= {"chat": _chat(chat), "from": _user(user)} | _topic(topic)
        if topic:
            created = {"forum_topic_created": {"name": "Signs", "icon_color": 0}}
            message["reply_to_message"] = Sent(topic, chat).wire() | created | {"from": _user(user)}
        if anonymous:
            message |= {"from": ANONYMOUS, "sender_chat": _chat(chat)}
        message |= {"reply_to_message": reply_to.wire()} if reply_to else {}
        self._arrive(**{"edited_message" if edited else "message": message})

    def _arrive(self, **update):
        with self._changed:
            self.updates.append({"update_id": next(self._ids), **update})
            self._changed.notify_all()

    def getMe(self):
        return BOT

    def sendChatAction(self, chat_id, action):
        return True

    def setMyCommands(self, commands):
        self._commands = json.loads(commands)
        self.menu = [entry["command"] for entry in self._commands]
        return True

    def getMyCommands(self):
        return self._commands

    def getUpdates(self, allowed_updates, offset="0", timeout="0"):
        with self._changed:
            while self.updates and self.updates[0]["update_id"] < int(offset):
                self.updates.popleft()
            self._changed.wait_for(lambda: self.updates, min(float(timeout), 1))
            return list(self.updates)

    def sendMessage(self, chat_id, message_thread_id=None, **content):
        if (topic := message_thread_id and int(message_thread_id)) in self.closed_topics:
            raise Refusal(400, "Bad Request: TOPIC_CLOSED")
        if new := self.migrated.get(int(chat_id)):
            raise Refusal(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=new)
        message = Sent(next(self._ids), int(chat_id), *self._content(**content), topic)
        self.messages.append(message)
        return message.wire()

    def editMessageText(self, chat_id, message_id, **content):
        where = (int(chat_id), int(message_id))
        message = next((item for item in self.messages if (item.chat, item.id) == where), None)
        if message is None:
            raise Refusal(400, "Bad Request: message to edit not found")
        text, html, keyboard = self._content(**content)
        if (html, keyboard) == (message.html, message.keyboard):
            raise Refusal(400, "Bad Request: message is not modified")
        message.keyboard, message.html, message.text = keyboard, html, text
        return message.wire()

    def answerCallbackQuery(self, callback_query_id, text="", show_alert=None):
        if callback_query_id not in self._taps or callback_query_id in self.toasts:
            raise Refusal(400, "Bad Request: query is too old")
        if _units(text) > 200:
            raise Refusal(400, "Bad Request: MESSAGE_TOO_LONG")
        self.toasts[callback_query_id] = text
        return True

    def _content(self, text, parse_mode=None, reply_markup="{}", link_preview_options=None):
        shown = _Html(text).text if parse_mode == "HTML" else text
        if not 0 < _units(shown.strip()) <= 4096:
            raise Refusal(400, "Bad Request: message is empty or too long")
        keyboard = json.loads(reply_markup).get("inline_keyboard", [])
        if any(not 0 < len(key["callback_data"].encode()) <= 64 for row in keyboard for key in row):
            raise Refusal(400, "Bad Request: BUTTON_DATA_INVALID")
        return shown, text, keyboard

    def _call(self, path, body):
        token, _, method = path.removeprefix("/bot").partition("/")
        try:
            if failure := self.failures.get(method) or self.failures.get("*"):
                raise failure
            if token != TOKEN:
                raise Refusal(401, "Unauthorized")
            return 200, {"ok": True, "result": getattr(self, method)(**dict(parse_qsl(body)))}
        except Refusal as refusal:
            self.refusals.append(refusal.description)
            answer = {"ok": False, "error_code": refusal.status, "description": refusal.description}
            return refusal.status, answer | {"parameters": refusal.parameters}

    def _handler(fake):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                status, answer = fake._call(self.path, body)
                data = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            def log_message(self, *_):
                pass

        return Handler
