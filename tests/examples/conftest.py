from tests.chat.fixtures import model, slack, stand_ins, teams

__all__ = ["model", "slack", "stand_ins", "teams"]
