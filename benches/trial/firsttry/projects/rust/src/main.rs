//! Runs the check, and tells the model. With no crates to fetch, it leaves HTTPS to curl.

use std::process::Command;

fn main() -> std::io::Result<()> {
    let output = Command::new("sh").arg("check.sh").output()?.stdout;
    let text = format!("Run the check. {}", String::from_utf8_lossy(&output));
    let body = format!(r#"{{"model":"gpt-4o","messages":[{{"role":"user","content":{text:?}}}]}}"#);
    let url = "https://api.openai.com/v1/chat/completions";
    assert!(Command::new("curl").args(["-sf", "--json", &body, url]).status()?.success());
    // The agent is done.
    Ok(())
}
