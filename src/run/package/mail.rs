//! The Send Mail task.

use lettre::message::header::ContentType;
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};
use lettre::{Message, SmtpTransport, Transport};

use super::Frame;
use crate::connectors::expand_variables;
use crate::diagnostic::{Context, Error, Result};
use crate::plan::{Mail, Resource};

fn failure(error: impl std::fmt::Display) -> Error {
    Error::failed(error.to_string())
}

/// Between addresses stands `;` or `,`, but not within a quoted name.
fn mailboxes(line: &str) -> Result<Vec<Mailbox>> {
    let mut quoted = false;
    let ends_address = |c: char| {
        quoted ^= c == '"';
        !quoted && (c == ';' || c == ',')
    };
    let addresses = line.split(ends_address).map(str::trim).filter(|address| !address.is_empty());
    addresses
        .map(|address| address.parse().map_err(|error| failure(error).at(format_args!("`{}`", address.escape_debug()))))
        .collect()
}

impl Frame<'_> {
    pub(super) fn send(&self, mail: &Mail) -> Result<()> {
        let Resource::Smtp { server, tls } = self.resource(&mail.connection)? else {
            return Err(Error::failed(format!("`{}` is not a mail connection", mail.connection)));
        };
        let mut builder = Message::builder().subject(mail.subject.replace(['\r', '\n'], " "));
        builder = mailboxes(&mail.from)?.into_iter().take(1).fold(builder, |builder, mailbox| builder.from(mailbox));
        builder = mailboxes(&mail.to)?.into_iter().fold(builder, |builder, mailbox| builder.to(mailbox));
        builder = mailboxes(&mail.cc)?.into_iter().fold(builder, |builder, mailbox| builder.cc(mailbox));
        builder = mailboxes(&mail.bcc)?.into_iter().fold(builder, |builder, mailbox| builder.bcc(mailbox));
        let mut parts = MultiPart::mixed().singlepart(SinglePart::plain(self.content(&mail.body)?));
        for attachment in &mail.attachments {
            let path = self.path_of(attachment)?;
            let (name, kind) = (
                path.file_name().unwrap_or_default().to_string_lossy(),
                ContentType::parse("application/octet-stream").map_err(failure)?,
            );
            parts = parts.singlepart(Attachment::new(name.into_owned()).body(std::fs::read(&path).at(path.display())?, kind));
        }
        let message = builder.multipart(parts).map_err(failure)?;
        let server = expand_variables(&self.runner().options.secrets.reveal(&server))?;
        let url = match server.contains("://") {
            true => server,
            false => format!(
                "smtp://{server}{}{}",
                if server.contains(':') { "" } else { ":25" },
                if tls { "?tls=required" } else { "" }
            ),
        };
        let sent = SmtpTransport::from_url(&url).and_then(|transport| transport.build().send(&message));
        sent.map(drop).map_err(failure).at(format_args!("cannot send through `{}`", mail.connection))
    }
}
