resource "google_service_account_key" "worker" {
  service_account_id = google_service_account.worker.name
}

resource "google_service_account_iam_member" "caller" {
  service_account_id = google_service_account.worker.name
  role               = "roles/iam.serviceAccountUser"
  member             = local.caller
}

resource "google_project_iam_custom_role" "publisher" {
  role_id     = "publisher"
  title       = "Publisher, revision ${var.revision}"
  permissions = ["pubsub.topics.get", "pubsub.topics.publish"]
}

resource "google_project_iam_member" "worker" {
  project = local.project
  role    = google_project_iam_custom_role.publisher.name
  member  = google_service_account.worker.member
}
