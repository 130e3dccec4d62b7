from tests.chat.fixtures import journal, model, node, slack, stand_ins, teams

__all__ = ["journal", "model", "node", "slack", "stand_ins", "teams"]
