// Calls to the REST API. Each carries the session's CSRF token, which only this origin's storage holds.

const TOKEN_KEY = "cairn.csrf";

/** @typedef {{field: string, reason: string, message: string}} Violation */

export class ApiError extends Error {
  /** @param {number} status @param {string} message @param {Violation[]} violations */
  constructor(status, message, violations = []) {
    super(`${message.charAt(0).toUpperCase()}${message.slice(1).replace(/\.$/, "")}.`);
    this.status = status;
    this.violations = violations;
  }
}

/** Leaves for the sign-in page, which leads back here. */
export function signIn(again = false) {
  const next = location.pathname + location.search + location.hash;
  location.assign(`/login?${new URLSearchParams(again ? { next, again: "1" } : { next })}`);
}

/**
 * Gives the answer's JSON, or throws an `ApiError`. A `FormData` or `Blob` goes as it is, and any other body as JSON.
 * If the session is over or its token is lost, it leaves to sign in and never settles.
 * @param {string} method @param {string} path @param {unknown} [body]
 * @param {(fraction: number) => void} [onProgress] Hears how much has been sent.
 * @returns {Promise<any>}
 */
export function api(method, path, body, onProgress) {
  return new Promise((resolve, reject) => {
    // Unlike fetch, this tells of an upload's progress.
    const request = new XMLHttpRequest();
    request.open(method, path);
    request.responseType = "json";
    request.setRequestHeader("X-CSRF-Token", localStorage.getItem(TOKEN_KEY) ?? "");
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    request.onerror = () => reject(new ApiError(0, "the server could not be reached; try again"));
    request.onload = () => {
      const { status, response } = request;
      const { message = `the server answered ${status}`, violations } = response?.error ?? {};
      if (status < 300) {
        if (response?.csrf_token) localStorage.setItem(TOKEN_KEY, response.csrf_token);
        resolve(response);
      } else if (path !== "/login" && (status === 401 || (status === 403 && message.includes("X-CSRF-Token")))) {
        signIn(Boolean(document.body.dataset.user));
      } else {
        reject(new ApiError(status, message, violations));
      }
    };
    if (body === undefined || body instanceof FormData || body instanceof Blob) return request.send(body);
    request.setRequestHeader("Content-Type", "application/json");
    request.send(JSON.stringify(body));
  });
}

/** A page or a part of one, as the server renders it now. @param {string} url */
export async function fetchHtml(url) {
  const response = await fetch(url, { headers: { Accept: "text/html" } });
  if (!response.ok) throw new ApiError(response.status, `the server answered ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}
