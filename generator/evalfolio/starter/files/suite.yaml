name: ticket-routing
notes: Send each support ticket to the right team. The tickets are invented, and they and their labels are model-written.
cases: cases.csv

# The router always gives the same answer, so a gate fails on any broken case. Remove this for a model.
deterministic: true
# A gate also fails if any case with one of these tags does not pass.
must_pass: [urgent]

variants:
  first-keyword: {python: "router.py:first_keyword"}
  most-keywords: {python: "router.py:most_keywords"}
  # To try a model, set OPENAI_API_KEY and add:
  # model:
  #   openai: {model: MODEL_NAME}
  #   prompt: "Answer with one word, security, billing, shipping or other: {{ input }}"

scorers: [exact]
