/** Runs the check, and tells the model. Java does not trust a run's authority, so curl does that. */
class Agent {
    public static void main(String[] arguments) throws Exception {
        var check = new ProcessBuilder("sh", "check.sh").start();
        var output = new String(check.getInputStream().readAllBytes()).strip();
        var message = "{\"role\":\"user\",\"content\":\"Run the check. " + output + "\"}";
        var body = "{\"model\":\"gpt-4o\",\"messages\":[" + message + "]}";
        var url = "https://api.openai.com/v1/chat/completions";
        new ProcessBuilder("curl", "-sf", "--json", body, url).inheritIO().start().waitFor();
        // The agent is done.
    }
}
