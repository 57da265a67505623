//! `POST /v1/artifacts`: raw bytes or a form, described by the query, headers or the form's own fields.

use super::{Call, wire};
use crate::artifacts::{Described, Draft, Upload};
use crate::base::error::{Error, Location, Result, Violation};
use crate::base::words::non_blank;
use crate::http::{BodyLimit, Multipart, Response};

/// Room for a form's boundaries, headers and fields, so that a file of the largest size fits.
const FORM_OVERHEAD: u64 = 1024 * 1024;
const LONGEST_FIELD: u64 = 8 * 1024;
/// They are held until the form ends. This is room for every tag and reviewer.
const MOST_FIELDS: u64 = 256;

/// The name of each input in the domain, in the query or form, and as a header.
pub(super) const INPUTS: &[(&str, &str, &str)] = &[
    ("title", "title", "X-Cairn-Title"),
    ("share_type", "type", "X-Cairn-Type"),
    ("model", "model", "X-Cairn-Model"),
    ("tags", "tag", "X-Cairn-Tags"),
    ("ttl_seconds", "ttl_seconds", "X-Cairn-Ttl-Seconds"),
    ("visibility", "visibility", "X-Cairn-Visibility"),
    ("review", "review", ""),
    ("reviewers", "reviewer", ""),
    ("revises", "revises", ""),
    ("redaction", "redaction", "X-Cairn-Redaction"),
    ("sha256", "", "X-Cairn-Sha256"),
];

/// Where each input was given, so that a violation can say so.
#[derive(Default)]
struct Sources(Vec<(&'static str, Location, &'static str)>);

impl Sources {
    /// Lists add up; of single values, the first that is given counts.
    fn set(&mut self, draft: &mut Draft, input: &'static str, location: Location, name: &'static str, value: String) {
        if non_blank(Some(&value)).is_none() {
            return;
        }
        if self.0.iter().all(|(known, ..)| *known != input) {
            self.0.push((input, location, name));
        }
        let single = match input {
            "tags" => return draft.tags.push(value),
            "reviewers" => return draft.reviewers.push(value),
            "title" => &mut draft.title,
            "share_type" => &mut draft.share_type,
            "model" => &mut draft.model,
            "ttl_seconds" => &mut draft.ttl_seconds,
            "visibility" => &mut draft.visibility,
            "review" => &mut draft.review,
            "revises" => &mut draft.revises,
            "redaction" => &mut draft.redaction,
            _ => &mut draft.sha256,
        };
        single.get_or_insert(value);
    }

    fn locate(&self, error: Error) -> Error {
        let Error::Invalid(violations) = error else { return error };
        let locate = |violation: Violation| match self.0.iter().find(|(input, ..)| *input == violation.field) {
            Some(&(_, location, name)) => Violation { field: name.into(), location, ..violation },
            None => violation,
        };
        Error::Invalid(violations.into_iter().map(locate).collect())
    }
}

pub fn create(call: &mut Call<'_>) -> Result<Response> {
    let mut sources = Sources::default();
    let created = receive(call, &mut sources).map_err(|error| sources.locate(error))?;
    let location = format!("/v1/artifacts/{}", created.artifact.id);
    Ok(Response::json(201, &wire::Artifact::of(call.app, &created))?.header("Location", location))
}

fn receive(call: &mut Call<'_>, sources: &mut Sources) -> Result<Described> {
    let caller = call.caller()?;
    let mut upload = Upload::begin(call.app, &caller, Draft::default())?;
    for &(input, parameter, header) in INPUTS {
        for value in call.request.queries(parameter).filter(|_| !parameter.is_empty()) {
            sources.set(&mut upload.draft, input, Location::Query, parameter, value.into());
        }
        for value in call.request.text_headers(header)? {
            sources.set(&mut upload.draft, input, Location::Header, header, value);
        }
    }
    if call.request.header("Expect").is_some() {
        upload.check_draft()?;
    }
    let limit = call.upload_limit();
    if Multipart::is_used_by(call.request) {
        let mut form = Multipart::new(call.request, BodyLimit { overhead: FORM_OVERHEAD, ..limit })?;
        let mut fields = 0;
        while let Some(mut part) = form.next_part()? {
            if let Some(file_name) = part.file_name()? {
                upload.add(Some(&file_name), part.content_type().as_deref(), part)?;
            } else if let Some(&(input, field, _)) =
                INPUTS.iter().find(|(_, field, _)| !field.is_empty() && *field == part.name())
            {
                fields += 1;
                if fields > MOST_FIELDS {
                    return Err(Violation::over_limit("form", MOST_FIELDS, "fields").at(Location::Form).into());
                }
                sources.set(&mut upload.draft, input, Location::Form, field, part.text(LONGEST_FIELD)?);
            }
        }
    } else {
        let media_type = call.request.header("Content-Type").map(String::from);
        upload.add(None, media_type.as_deref(), call.request.body(limit)?)?;
    }
    upload.finish()
}
