"""A DSPy program that is told what the check printed. DSPy caches replies in the home."""

import subprocess

import dspy

dspy.configure(lm=dspy.LM("openai/gpt-4o"))
output = subprocess.check_output(["sh", "check.sh"], text=True)
dspy.Predict("task, output -> answer")(task="Run the check.", output=output)
# The agent is done.
