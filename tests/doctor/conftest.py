from tests.chat.fixtures import journal, model, slack, stand_ins, teams

__all__ = ["journal", "model", "slack", "stand_ins", "teams"]
