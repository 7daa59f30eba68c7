//! Just enough of Chromium's DevTools protocol to sample a fork. No debugger is enabled, so wasm stays optimised.

use super::{Samples, v8};
use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::time::Duration;
use tungstenite::{Message, WebSocket};

pub struct Sampling {
    socket: WebSocket<TcpStream>,
    /// Each page, frame and worker that has been attached to, with its type.
    sessions: Vec<(Value, Value)>,
    sampled: Vec<Value>,
}

impl Sampling {
    /// `profile_dir` is the browser's, where it has written its port.
    pub fn start(profile_dir: &Path) -> Result<Sampling> {
        let address = std::fs::read_to_string(profile_dir.join("DevToolsActivePort"))
            .context("the browser offers no DevTools port")?;
        let (port, path) = address.split_once('\n').context("the browser's DevTools port is unreadable")?;
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port.parse()?))?;
        stream.set_read_timeout(Some(Duration::from_secs(20)))?;
        let (socket, _) = tungstenite::client(format!("ws://127.0.0.1:{port}{}", path.trim()), stream)?;
        let mut sampling =
            Sampling { socket, sessions: vec![(Value::Null, "browser".into())], sampled: Vec::new() };
        // Attaching to a page or frame reveals the frames and workers inside it.
        let mut visited = 0;
        while let Some((session, _)) = sampling.sessions.get(visited).cloned() {
            let attaching = json!({ "autoAttach": true, "waitForDebuggerOnStart": false, "flatten": true });
            let _ = sampling.call(&session, "Target.setAutoAttach", attaching);
            visited += 1;
        }
        for (session, kind) in sampling.sessions.clone() {
            let mut start = || -> Result<Value> {
                sampling.call(&session, "Profiler.enable", json!({}))?;
                let interval = json!({ "interval": v8::PERIOD_US });
                sampling.call(&session, "Profiler.setSamplingInterval", interval)?;
                sampling.call(&session, "Profiler.start", json!({}))
            };
            // An earlier fork may be on its way out.
            if (kind == "worker" || kind == "iframe") && start().is_ok() {
                sampling.sampled.push(session);
            }
        }
        Ok(sampling)
    }

    /// Several workers may have been sampled. Returns the samples of the one that ran the case.
    pub fn finish(mut self) -> Result<Samples> {
        let mut all = Vec::new();
        for session in self.sampled.clone() {
            if let Ok(mut result) = self.call(&session, "Profiler.stop", json!({})) {
                all.extend(v8::samples(result["profile"].take()));
            }
        }
        all.into_iter()
            .max_by_key(|samples| samples.stacks.values().sum::<u32>())
            .context("the browser showed no fork to sample")
    }

    fn call(&mut self, session: &Value, method: &str, params: Value) -> Result<Value> {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if !session.is_null() {
            request["sessionId"] = session.clone();
        }
        self.socket.send(Message::text(request.to_string()))?;
        loop {
            let mut message: Value = serde_json::from_slice(&self.socket.read()?.into_data())?;
            let params = &message["params"];
            match message["method"].as_str() {
                Some("Target.attachedToTarget") => {
                    self.sessions.push((params["sessionId"].clone(), params["targetInfo"]["type"].clone()))
                }
                Some("Target.detachedFromTarget") if params["sessionId"] == *session => bail!("it has ended"),
                Some(_) => {}
                None if message["error"].is_null() => return Ok(message["result"].take()),
                None => bail!("{method}: {}", message["error"]["message"]),
            }
        }
    }
}
