//! Every route, page, tool and command, one at a time, on inputs of the usual size and of ten times that.

mod inputs;
mod steps;

use serde_json::{Value, json};

use self::inputs::Inputs;
use self::steps::{STEPS, Step};
use crate::harness::{self, Arrivals, median, report, time};
use crate::support::{Client, Mcp, Process};

const ROUNDS: usize = 7;
const SCALES: [usize; 2] = [1, 10];

#[derive(Clone, Copy, PartialEq)]
pub enum Via {
    Token,
    /// The token, with the files as a form.
    Form,
    Person,
    /// The person's browser, asking for HTML.
    Page,
    Visitor,
    Tool,
    /// With the exit code that it must give.
    Command(i32),
}

impl Via {
    fn surface(self) -> &'static str {
        match self {
            Self::Token | Self::Form | Self::Person | Self::Visitor => "route",
            Self::Page => "page",
            Self::Tool => "tool",
            Self::Command(_) => "command",
        }
    }
}

pub fn run() {
    on(&harness::start());
}

pub fn on(server: &Process) {
    let (person, receiver) = (harness::person(server), Arrivals::start(0, Default::default()));
    harness::database(server).execute("UPDATE users SET is_operator = 1 WHERE name = 'alice'", ()).unwrap();
    let tour = Tour { server, token: server.alice(), mcp: Mcp::in_session(&server.alice()), person };
    let times = SCALES.map(|scale| {
        let once = |round| {
            let mut inputs = inputs::make(scale * ROUNDS + round, scale, server.home.path());
            let given = [("receiver", &*receiver.url), ("url", &server.url), ("token", tour.token.token())];
            inputs.named.extend(given.map(|(name, value)| (name.into(), value.into())));
            STEPS.iter().map(|step| tour.take(step, &mut inputs)).collect::<Vec<_>>()
        };
        let rounds: Vec<_> = (0..ROUNDS).map(once).collect();
        (0..STEPS.len()).map(|step| median(ROUNDS, |round| rounds[round][step])).collect::<Vec<_>>()
    });
    for surface in ["route", "page", "tool", "command"] {
        let steps: Vec<_> = (0..STEPS.len()).filter(|&step| STEPS[step].0.surface() == surface).collect();
        let middle = times.each_ref().map(|times| median(steps.len(), |index| times[steps[index]]));
        report::by_size(&format!("The median of {} {surface}s", steps.len()), middle);
        for step in steps {
            report::by_size(&format!("  {:.64}", STEPS[step].1), times.each_ref().map(|times| times[step]));
        }
    }
    println!("  Not timed: {}", untimed(server).join(", "));
}

/// The routes that the server has never answered, less those that are another's under a workspace.
fn untimed(server: &Process) -> Vec<String> {
    let metrics = server.alice().get("/metrics").text().replace(r#"method="HEAD""#, r#"method="GET""#);
    let is_answered =
        |method: &str, pattern: &str| metrics.contains(&format!(r#"method="{method}",route="{pattern}""#));
    let routes = cairn::server::routes().filter(|(method, pattern, _)| {
        !is_answered(method, pattern) && !is_answered(method, &pattern.replace("/workspaces/{ws}/webhook", "/webhook"))
    });
    routes.map(|(method, pattern, _)| format!("{method} {pattern}")).collect()
}

struct Tour<'a> {
    server: &'a Process,
    token: Client,
    mcp: Mcp,
    person: Client,
}

impl Tour<'_> {
    /// Gives the milliseconds that the step took. One that fails ends the benchmark.
    fn take(&self, Step(via, request, body, kept): &Step, inputs: &mut Inputs) -> f64 {
        let fill = |template: &str| -> String {
            let parts = template.split(['<', '>']).enumerate();
            parts.map(|(index, part)| if index % 2 == 0 { part } else { &inputs.named[part] }).collect()
        };
        let (request, body) = (fill(request), fill(body));
        let (milliseconds, answer) = match via {
            Via::Token => send(&self.token, &request, body),
            Via::Form => {
                send(&self.token.with("Content-Type", "multipart/form-data; boundary=BOUNDARY"), &request, &inputs.form)
            }
            Via::Person => send(&self.person, &request, body),
            Via::Page => send(&self.person.with("Accept", "text/html"), &request, body),
            Via::Visitor => send(&self.server.anonymous(), &request, body),
            Via::Tool => self.call(&request, &body),
            Via::Command(code) => self.command(&request, *code),
        };
        if let Some((name, place)) = kept.split_once(' ') {
            inputs.named.insert(name.into(), part_of(&answer, place).unwrap_or_else(|| panic!("{request}: {answer}")));
        }
        milliseconds
    }

    fn call(&self, tool: &str, arguments: &str) -> (f64, Value) {
        let arguments: Value = serde_json::from_str(arguments).unwrap();
        let (client, message) = self.mcp.prepare("tools/call", json!({"name": tool, "arguments": arguments}));
        let (milliseconds, mut answer) = send(&client, "POST /mcp", message.to_string());
        assert_eq!(answer["result"]["isError"], false, "{answer}");
        (milliseconds, answer["result"]["structuredContent"].take())
    }

    fn command(&self, line: &str, code: i32) -> (f64, Value) {
        let (mut command, mut output) = (self.server.command(&line.split(' ').collect::<Vec<_>>()), None);
        let milliseconds = time(|| output = command.output().ok());
        let output = output.unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        (milliseconds, serde_json::from_slice(&output.stdout).unwrap_or_default())
    }
}

fn send(client: &Client, request: &str, body: impl AsRef<[u8]>) -> (f64, Value) {
    let ((method, target), mut reply) = (request.split_once(' ').unwrap(), None);
    let milliseconds = time(|| reply = Some(client.send(method, target, body)));
    let reply = reply.unwrap();
    assert!(reply.status < 300, "{request}: {} {:.600}", reply.status, reply.text());
    (milliseconds, reply.expect(reply.status))
}

/// What is at a JSON pointer or, after a `?`, a parameter of the URL that is there.
fn part_of(answer: &Value, place: &str) -> Option<String> {
    let (pointer, parameter) = place.split_once('?').unwrap_or((place, ""));
    let value = answer.pointer(pointer)?.to_string().trim_matches('"').to_owned();
    if parameter.is_empty() {
        return Some(value);
    }
    url::Url::parse(&value).ok()?.query_pairs().find(|(name, _)| name == parameter).map(|(_, value)| value.into())
}
