"""A strict authorization server, with a setting for each way in which real ones differ."""

import base64
import hashlib
import secrets
import threading
import time
from urllib.parse import unquote_plus, urlencode

import jwt

from .web import Site


def refusal(code, status=400, **more):
    return status, {"error": code, **more}


class Provider(Site):
    issuer_path = ""
    metadata_path = "/.well-known/oauth-authorization-server"
    metadata = None  # Members to change; None removes one.
    token_reply = None  # Likewise.
    redirect = None  # Likewise, for the redirect's parameters.
    lifetime = 3600
    token_length = 32
    rotates = True
    secret_method = None  # Registered clients get a secret, to be sent this way.
    respell = None  # Rewrites a redirect URI as it is registered.
    intercept = None  # Sees each token request first, and may answer it.

    def __init__(self, **settings):
        self.clients, self.codes, self.access, self.refresh, self.secrets = {}, {}, {}, {}, []
        self.logins = 0
        self.lock = threading.Lock()
        super().__init__(**settings)
        self.issuer = self.origin + self.issuer_path

    def add_client(self, client_id, secret=None, method=None, key=None):
        self.clients[client_id] = {"secret": secret, "method": method, "key": key}
        self.secrets += [secret] if secret else []

    def grants(self, kind):
        return [each.form for each in self.received("/token") if each.form["grant_type"] == kind]

    def answer(self, request):
        if request.path == self.metadata_path:
            return 200, self.describe()
        if request.path == "/token" and self.intercept and (answer := self.intercept(request)):
            return answer
        pages = {"/register": self.register, "/authorize": self.authorize, "/token": self.token, "/revoke": self.revoke}
        with self.lock:
            return pages[request.path](request) if request.path in pages else (404, "")

    def describe(self):
        endpoints = {"authorization": "authorize", "token": "token", "registration": "register", "revocation": "revoke"}
        document = {f"{name}_endpoint": f"{self.origin}/{path}" for name, path in endpoints.items()}
        document |= {"issuer": self.issuer, "code_challenge_methods_supported": ["S256"]}
        return changed(document | {"authorization_response_iss_parameter_supported": True}, self.metadata)

    def new_secret(self):
        self.secrets.append(secrets.token_hex(self.token_length // 2))
        return self.secrets[-1]

    def register(self, request):
        client_id, secret = f"client-{secrets.token_hex(4)}", self.secret_method and self.new_secret()
        self.add_client(client_id, secret, self.secret_method)
        uris = self.clients[client_id]["uris"] = list(map(self.respell or str, request.json["redirect_uris"]))
        reply = {"client_id": client_id, "client_secret": secret, "token_endpoint_auth_method": self.secret_method}
        return 201, changed(request.json | {"redirect_uris": uris}, reply)

    def authorize(self, request):
        asked = request.query
        client = self.clients.get(asked["client_id"])
        if not client or asked["redirect_uri"] not in client.get("uris", [asked["redirect_uri"]]):
            return 400, "unknown client or redirect URI"
        self.logins += 1
        code = secrets.token_hex(8)
        self.codes[code] = asked | {"user": f"user-{self.logins}"}
        parameters = changed({"code": code, "state": asked["state"], "iss": self.issuer}, self.redirect)
        return 302, "", {"Location": f"{asked['redirect_uri']}?{urlencode(parameters)}"}

    def authenticate(self, request):
        """The ID of the client, if it proves itself in the one way that it may."""
        form = request.form
        client_id, secret = form.get("client_id"), form.get("client_secret")
        method = secret and "client_secret_post"
        if basic := request.headers.get("Authorization"):
            client_id, secret = map(unquote_plus, base64.b64decode(basic.split()[1]).decode().split(":"))
            method = "client_secret_basic"
        client = self.clients.get(client_id)
        if client and client["key"]:
            key, algorithm = client["key"]
            options = {"require": ["exp", "jti"]}
            claims = jwt.decode(form["client_assertion"], key, [algorithm], options, audience=self.issuer)
            return claims["iss"] == claims["sub"] == client_id and client_id
        return client and (client["secret"], client["method"]) == (secret, method) and client_id

    def token(self, request):
        form = request.form
        if not (client_id := self.authenticate(request)):
            return refusal("invalid_client", 401)
        if form["grant_type"] == "client_credentials":
            return self.issue({"user": client_id, "scope": form.get("scope", "")}, renewable=False)
        if form["grant_type"] == "refresh_token":
            grant = (self.refresh.pop if self.rotates else self.refresh.get)(form["refresh_token"], None)
            return self.issue(grant, self.rotates) if grant else refusal("invalid_grant")
        grant = self.codes.pop(form["code"], {})
        proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).rstrip(b"=")
        shown = (client_id, form["redirect_uri"], proof.decode(), form.get("resource"))
        if shown != tuple(map(grant.get, ["client_id", "redirect_uri", "code_challenge", "resource"])):
            return refusal("invalid_grant")
        return self.issue(grant, renewable=True)

    def issue(self, grant, renewable):
        reply = {"access_token": self.new_secret(), "token_type": "Bearer", "expires_in": self.lifetime}
        self.access[reply["access_token"]] = grant | {"until": time.time() + self.lifetime}
        if renewable:
            reply["refresh_token"] = self.new_secret()
            self.refresh[reply["refresh_token"]] = grant
        return 200, changed(reply, self.token_reply)

    def revoke(self, request):
        if self.authenticate(request):
            self.refresh.pop(request.form["token"], None)
        return 200, ""


def changed(members, changes):
    return {name: value for name, value in (members | (changes or {})).items() if value is not None}
